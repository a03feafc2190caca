"""Running rounds inside one step of a run. No run starts another, so each can be terminated and monitored."""
