"""The lock under which a tagger's calls take turns.

They share tokenisers, caches, the logger's level and users' own learners.
"""

import os
from threading import RLock

TURN = RLock()

# A fork waits for its turn too. Otherwise the child would inherit this lock, and any that the call
# has taken, from a thread that it does not have.
if hasattr(os, "register_at_fork"):  # Windows cannot fork
    os.register_at_fork(
        before=TURN.acquire, after_in_parent=TURN.release, after_in_child=TURN.release
    )
