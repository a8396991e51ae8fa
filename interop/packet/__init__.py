"""LangGraph as a candidate for the acceptance packet, and the check of all shipped candidates."""
