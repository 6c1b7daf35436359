"""Measurements of speed, memory and quality. Run each as `python -m benchmarks.NAME`.

Those that open the window need a display, such as the one that `xvfb-run` gives, and PulseAudio with null sinks.

The test videos come from GMDCSA-24 (Alam et al. 2024), UCF101 (Soomro et al. 2012), Panda-70M (Chen et al. 2024), VATEX
(Wang et al. 2019), MSR-VTT (Xu et al. 2016), ActivityNet, Kinetics, MSVD, Ego4D, GolfDB, and IBM's and Intel's samples.
The times of the falls are those that the authors of GMDCSA-24 gave.
"""
