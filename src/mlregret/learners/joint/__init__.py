"""The joint model: one distribution over label sets, from several members' held-out outputs."""
