"""Pure decisions. Nothing here touches a network, a disk or a clock."""
