"""What stays on every screen: the bars, the sidebar and the drawer."""
