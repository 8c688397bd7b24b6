"""A preemptive scheduler, stepped tick by tick: it makes events, and knows each job's times."""

import random

from .capture_file import Capture

TICK = 1e-5
INTERRUPT = 16 + 28


class Job:
    def __init__(self, released, work):
        self.released, self.work, self.left, self.started = released, work, work, None


def simulate(seed, ticks=20000):
    """The capture; each task's finished jobs as (released, started, ended, work); and who ran."""
    draw = random.Random(seed)
    periods = {"fast": 50, "middle": 170, "slow": 700}
    capture = Capture(rate=1 / TICK, seconds=ticks * TICK).task("idle", 0, idle=True)
    capture.handler(INTERRUPT, "uart_handler").event(0, "switch", "idle")
    for priority, name in enumerate(reversed(periods), 1):
        capture.task(name, priority)
    jobs, done, ran = {}, {name: [] for name in periods}, []
    running, handler_left = "idle", 0
    for tick in range(ticks):
        now = tick * TICK
        for name, period in periods.items():
            if tick % period == 3 and name not in jobs:
                jobs[name] = Job(tick, draw.randint(1, period // 4))
                capture.event(now, "ready", name)
        if not handler_left and draw.random() < 0.02 and tick < ticks - 9:
            handler_left = draw.randint(1, 4)
            capture.event(now, "enter", INTERRUPT)
        if handler_left:
            ran.append("[interrupts]")
            capture.sample("uart_handler", 1, interrupt=INTERRUPT, at=now + TICK / 2)
            handler_left -= 1
            if not handler_left:
                capture.event(now + TICK, "exit", INTERRUPT)
            continue
        chosen = next((name for name in periods if name in jobs), "idle")
        if chosen != running:
            capture.event(now, "switch", chosen)
        running = chosen
        ran.append(running)
        capture.sample(["main", f"{running}_work"], 1, task=running, at=now + TICK / 2)
        if job := jobs.get(running):
            if job.started is None:
                job.started = tick
                capture.event(now, "begin", "job")
            job.left -= 1
            if not job.left:
                capture.event(now + TICK, "end", "job").event(now + TICK, "block", reason="delay")
                done[running].append((job.released, job.started, tick + 1, job.work))
                del jobs[running]
    return capture.event(ticks * TICK - 1e-9, "mark", "end"), done, ran
