import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skylabeler.camera.geometry import Geometry, mask_shape
from skylabeler.camera.grid import CELL_COUNT, NEIGHBOURS, OUTSIDE, cell_of, cell_samples, outline
from skylabeler.camera.lens import Calibration
from skylabeler.camera.manual import from_circle
from skylabeler.sky.ephemeris import unit_vectors

lenses = st.builds(
    Calibration,
    width=st.just(331),
    height=st.just(250),
    centre_x=st.floats(100, 200),
    centre_y=st.floats(100, 150),
    px_per_deg=st.floats(1.2, 3),
    rotation_deg=st.floats(0, 360),
    mirrored=st.booleans(),
    tilt_north_deg=st.floats(-8, 8),
    tilt_east_deg=st.floats(-8, 8),
    k3=st.floats(-0.05, 0.05),
    k5=st.floats(-0.003, 0.003),
)


@given(lenses, st.floats(5, 90), st.floats(0, 360))
def test_a_direction_survives_the_trip_through_its_pixel(lens, alt_deg, az_deg):
    back = unit_vectors(*lens.to_sky(*lens.to_pixel(alt_deg, az_deg)))
    np.testing.assert_allclose(back, unit_vectors(alt_deg, az_deg), atol=1e-5)


@given(st.floats(25.01, 90), st.floats(0, 359.99))
def test_cells_are_numbered_by_ring_and_sector(alt_deg, az_deg):
    ring, sector = int((90 - alt_deg) // 13), int(az_deg // 40)
    assert cell_of(alt_deg, az_deg) == (1 + 9 * (ring - 1) + sector if ring else 0)


def test_nothing_below_the_grid_has_a_cell():
    assert cell_of([24.9, -5, np.nan], [0, 0, np.nan]).tolist() == [OUTSIDE] * 3


def test_samples_and_outlines_belong_to_their_cell():
    alt_deg, az_deg = cell_samples()
    assert np.all(cell_of(alt_deg, az_deg) == np.arange(CELL_COUNT)[:, None])
    for cell in range(1, CELL_COUNT):
        border_alt, border_az = outline(cell)
        assert cell_of(border_alt.mean(), border_az.mean()) == cell
    assert np.array_equal(NEIGHBOURS, NEIGHBOURS.T)
    assert np.flatnonzero(NEIGHBOURS[10]).tolist() == [1, 11, 18, 19]


@given(lenses, st.integers(1, 3))
def test_the_cell_map_is_the_projection_of_each_pixel(lens, step):
    y, x = np.mgrid[: lens.height : step, : lens.width : step]
    assert np.mean(Geometry(lens).cell_map(step) == cell_of(*lens.to_sky(x, y))) > 0.998


def test_cells_behind_the_mask_or_off_the_sensor_are_blocked():
    lens = from_circle(1200, 500, 600, 250, 600, north_deg=0, mirrored=False)
    assert Geometry(lens).blocked[[28, 32, 36]].all()
    assert not Geometry(lens).blocked[[0, 30, 34]].any()
    mask = np.zeros(mask_shape(1200, 500), bool)
    mask[:, : mask.shape[1] // 4] = True
    geometry = Geometry(lens, mask)
    assert geometry.blocked[[30, 34]].tolist() == [True, False]
    assert geometry.obstructed([10, 600, -3, np.nan], 250).tolist() == [True, False, True, True]
    assert np.all(geometry.cell_map()[:, :300] == OUTSIDE)


@pytest.mark.parametrize(("mirrored", "east_y"), [(False, 140), (True, 60)])
def test_a_hand_placed_circle_is_the_horizon(mirrored, east_y):
    lens = from_circle(200, 200, 100, 100, 40, north_deg=90, mirrored=mirrored)
    np.testing.assert_allclose(lens.to_pixel(0, [0, 90]), [[60, 100], [100, east_y]], atol=1e-9)
