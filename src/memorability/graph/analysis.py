def analysis_stages(params: object, entries: object, hits: object) -> list:
    return []
