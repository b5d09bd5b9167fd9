"""The GraphQL API of the Open Targets Platform."""
