from hypothesis import settings

pytest_plugins = ["testbed.broker.plugin"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
