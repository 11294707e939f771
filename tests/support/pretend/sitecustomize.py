"""Carries the pretend device into the processes that a run starts."""

import os
import sys

if "PRETEND_DEVICE" in os.environ and not any("resource_tracker" in word for word in sys.orig_argv):
    import pretend_device

    pretend_device.install()
