from ark_files import FORMS, Panda


def seeds():
    for form in FORMS:
        yield Panda({"La/B;": ["one", "\U0001f600\0"]}, {"LC;": ["two"], "LD;": ["three"]}, form=form).data
