"""The Playground: learners write whole LangChain programs, which run in their browser."""
