# From sources to prepared and pitch-shifted clips. Only stale features ask for these.


rule acquire:
    output:
        touch("{markers}/acquired"),
    log:
        "{markers}/logs/acquire.log",
    localrule: True
    shell:
        STEP + " acquire" + TO_LOG


rule cut:
    input:
        "{markers}/acquired",
    output:
        touch("{markers}/cut/{part}"),
    log:
        "{markers}/logs/cut/{part}.log",
    shell:
        STEP + " cut {wildcards.part}" + TO_LOG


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
        STEP + " take_inventory {wildcards.parts}" + TO_LOG


rule shift:
    input:
        lambda wildcards: f"{wildcards.markers}/inventory/{wildcards.part.split('of')[1]}",
    output:
        touch("{markers}/shifted/{part}"),
    log:
        "{markers}/logs/shift/{part}.log",
    shell:
        STEP + " shift {wildcards.part}" + TO_LOG
