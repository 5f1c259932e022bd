# Downloads, then prepared and pitch-shifted clips. Only stale, tracked stages ask for these.


rule fetch:
    output:
        touch("{markers}/fetched/{stage}"),
    log:
        "{markers}/logs/fetch/{stage}.log",
    localrule: True
    shell:
        "{STEP} fetch {wildcards.stage:q} 2>&1 | tee {log:q}"


rule acquire:
    output:
        touch("{markers}/acquired"),
    log:
        "{markers}/logs/acquire.log",
    localrule: True
    shell:
        "{STEP} acquire 2>&1 | tee {log:q}"


rule cut:
    input:
        "{markers}/acquired",
    output:
        touch("{markers}/cut/{part}"),
    log:
        "{markers}/logs/cut/{part}.log",
    shell:
        "{STEP} cut {wildcards.part} 2>&1 | tee {log:q}"


rule take_inventory:
    input:
        lambda wildcards: [
            f"{wildcards.markers}/cut/{index}of{wildcards.parts}"
            for index in range(int(wildcards.parts))
        ],
    output:
        touch("{markers}/inventory/{parts}"),
    log:
        "{markers}/logs/inventory/{parts}.log",
    localrule: True
    shell:
        "{STEP} take_inventory {wildcards.parts} 2>&1 | tee {log:q}"


rule shift:
    input:
        lambda wildcards: f"{wildcards.markers}/inventory/{wildcards.part.split('of')[1]}",
    output:
        touch("{markers}/shifted/{part}"),
    log:
        "{markers}/logs/shift/{part}.log",
    shell:
        "{STEP} shift {wildcards.part} 2>&1 | tee {log:q}"
