"""The built-in bot: flows, understanding and actions. The conversation layer knows it only as `agent.FlowAgent`."""
