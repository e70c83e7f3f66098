"""What an agent is told."""

from .types import Suggestion


def guidance(suggestion: Suggestion, *, with_ref: bool) -> str:
    """Empty where memory has nothing to say."""
    trust = "sure" if suggestion["sure"] else f"{suggestion['confidence']:.0%} likely"
    ref = f" [{suggestion['ref']}]" if with_ref and suggestion["ref"] else ""
    lines = [
        suggestion["description"] and f"Memory suggests ({trust}): {suggestion['description']}{ref}",
        suggestion["finished"] and "Memory says that the task looks done.",
        suggestion["advice"] and f"Advice from memory: {suggestion['advice']}",
    ]
    return "\n".join(line for line in lines if line)
