"""The step of a log's clock."""

import numpy as np

from tempoloom.models.generators.weave.calendar import find_grid
from tempoloom.models.graph.events import Events


def grid_of(stamps):
    time = np.sort(stamps).repeat(4)
    return find_grid(Events(np.arange(len(time)) % 4, 4 + np.arange(len(time)) % 4, time))


def test_a_second_sensor_that_runs_out_of_phase_for_a_while_does_not_halve_the_step():
    """On half the step, contacts of many steps would break up."""
    scans = 20 * np.arange(3000)
    assert grid_of(np.append(scans, 10 + scans[500:550])).step == 20
    assert grid_of(np.append(scans, 10 + scans[500:1000])).step == 10
