from support.two_agents import ann, bob, logged, no_service  # noqa: F401
