"""usage: hang_up.py HEDDLE ARGUMENT...

Runs the command as the leader of a terminal's session, as `ssh -t` does, and closes the terminal.
"""

import os
import pty
import signal
import sys

command, terminal = pty.fork()
if command == 0:
    signal.signal(signal.SIGHUP, signal.SIG_DFL)
    os.execv(sys.argv[1], [*sys.argv[1:], "--", "sh", "-c", "echo started; exec sleep 20"])
assert os.read(terminal, 100).startswith(b"started")
os.close(terminal)
status = os.waitstatus_to_exitcode(os.waitpid(command, 0)[1])
assert status == -signal.SIGHUP, status
