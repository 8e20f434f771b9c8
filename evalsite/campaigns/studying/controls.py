def add_from_cases(campaign: object) -> None:
    pass
