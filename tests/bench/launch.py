"""launch.py REPORT COMMAND...: run a command, and write its seconds, peak KB and CPU seconds."""

import os
import sys
import time

started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
cpu_seconds = usage.ru_utime + usage.ru_stime
with open(sys.argv[1], "w") as report:
    print(time.perf_counter() - started, usage.ru_maxrss, cpu_seconds, file=report)
sys.exit(os.waitstatus_to_exitcode(status))
