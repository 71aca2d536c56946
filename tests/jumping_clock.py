"""An event loop whose clock jumps, so that no test waits or depends on speed."""

import asyncio
import selectors
import warnings


class JumpingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self.now, self.sleeps, loop = 0.0, 0, self

        class Selector(selectors.DefaultSelector):
            def select(self, timeout=None):
                assert timeout is not None, "it would sleep for ever"
                loop.now += timeout
                loop.sleeps += timeout > 0
                return super().select(0)

        super().__init__(Selector())

    def time(self):
        return self.now


def on_a_jumping_clock(test):
    def run(tmp_path):
        async def checked():
            await test(*[tmp_path][: test.__code__.co_argcount])
            assert asyncio.all_tasks() == {asyncio.current_task()}

        with asyncio.Runner(loop_factory=JumpingLoop) as runner, warnings.catch_warnings():
            warnings.simplefilter("error", RuntimeWarning)
            runner.run(checked())

    return run


def now():
    return round(asyncio.get_running_loop().time(), 3)
