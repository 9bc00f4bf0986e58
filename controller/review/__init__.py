"""The review agent, its tools, prompts and skills. It proposes findings; it never writes."""
