# Downloads, then prepared and pitch-shifted clips. Only stale, tracked stages ask for these.


rule fetch:
    output:
        touch("{markers}/fetched/{stage}"),
    log:
        "{markers}/logs/fetch/{stage}.log",
    localrule: True
    shell:
        f"{STEP} fetch {{wildcards.stage:q}} {TO_LOG}"


rule acquire:
    output:
        touch("{markers}/acquired"),
    log:
        "{markers}/logs/acquire.log",
    localrule: True
    shell:
        f"{STEP} acquire {TO_LOG}"


rule cut:
    input:
        "{markers}/acquired",
    output:
        touch("{markers}/cut/{part}"),
    log:
        "{markers}/logs/cut/{part}.log",
    shell:
        f"{STEP} cut {{wildcards.part}} {TO_LOG}"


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
        f"{STEP} take_inventory {{wildcards.parts}} {TO_LOG}"


rule shift:
    input:
        lambda wildcards: f"{wildcards.markers}/inventory/{wildcards.part.split('of')[1]}",
    output:
        touch("{markers}/shifted/{part}"),
    log:
        "{markers}/logs/shift/{part}.log",
    shell:
        f"{STEP} shift {{wildcards.part}} {TO_LOG}"
