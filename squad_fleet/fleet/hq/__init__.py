"""Routes the issues at HQ to the squads of its fleet."""
