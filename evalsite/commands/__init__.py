"""The subcommands of `counterproof`."""
