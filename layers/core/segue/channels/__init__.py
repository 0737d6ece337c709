"""The channels. Each implements `contracts.channel.Channel`, and `registry` finds it by name."""
