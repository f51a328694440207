"""The light of the night sky, in stars of magnitude zero per square degree."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

import numpy as np

from skylabeler.frames.frame import Site
from skylabeler.simulate.weather import TILE_PX, fractal, sample
from skylabeler.sky.ephemeris import Body, moon, sun, to_altaz, unit_vectors

DEG2_PER_SR = np.degrees(1) ** 2
RAYLEIGH_DEPTH = 0.11
AEROSOL_DEPTH = 0.05
AIR_DEPTH = RAYLEIGH_DEPTH + AEROSOL_DEPTH
TOWN_AZ_DEG = 115.0
GALACTIC_CENTRE_AND_POLE = ([266.405, 192.859], [-28.936, 27.128])  # J2000 RA and Dec


def airmass(up: np.ndarray) -> np.ndarray:
    """Rozenberg's formula, from the sine of the altitude."""
    up = np.maximum(up, 0)
    return 1 / (up + 0.025 * np.exp(-11 * up))


def air_transmission(up: np.ndarray) -> np.ndarray:
    return np.exp(-AIR_DEPTH * airmass(up))


def _radiance(mag_per_arcsec2: float) -> float:
    return 10 ** (-0.4 * mag_per_arcsec2) * 3600**2


def _forward_scattering(cosine: np.ndarray, asymmetry: float) -> np.ndarray:
    """Henyey and Greenstein's phase function, per square degree."""
    spread = 1 + asymmetry**2 - 2 * asymmetry * cosine
    return (1 - asymmetry**2) / (4 * np.pi * DEG2_PER_SR * spread * np.sqrt(spread))


@dataclass(frozen=True, eq=False)
class Light:
    """What reaches a camera along (..., 3) rays at one moment."""

    rays: np.ndarray
    site: Site
    time: datetime

    @cached_property
    def moon(self) -> Body:
        return moon(self.site, self.time)

    @cached_property
    def moon_ray(self) -> np.ndarray:
        return unit_vectors(self.moon.alt_deg, self.moon.az_deg).astype(np.float32)

    @cached_property
    def moon_flux(self) -> float:
        """Under the air and above the cloud, by Allen's phase law."""
        if self.moon.alt_deg <= 0:
            return 0.0
        phase_deg = np.degrees(np.arccos(2 * self.moon.phase - 1))
        magnitude = -12.73 + 0.026 * phase_deg + 4e-9 * phase_deg**4
        return float(10 ** (-0.4 * magnitude) * air_transmission(self.moon_ray[2]))

    @cached_property
    def clear_sky(self) -> np.ndarray:
        up = self.rays[..., 2]
        airglow = _radiance(21.8) / np.sqrt(1 - 0.96 * (1 - up**2))
        above = (airglow + self._milky_way) * np.sqrt(air_transmission(up))
        return above + self.moonlit_air + self._twilight + 0.25 * self._town_glow

    @cached_property
    def glare(self) -> np.ndarray:
        """The Moon's disc and the halo that dome and lens put around it, with no cloud."""
        distance2_deg = 2 * DEG2_PER_SR * np.maximum(1 - self._moon_cosine, 0)
        disc = np.exp(-distance2_deg / 0.5) / (0.5 * np.pi)
        spread = 1 + distance2_deg
        return self.moon_flux * (disc + 0.06 / (2 * np.pi * spread * np.sqrt(spread)))

    def through_cloud(self, depth: np.ndarray, moon_depth: float) -> np.ndarray:
        """The sky behind cloud of this optical depth along each ray and towards the Moon."""
        opacity = 1 - np.exp(-depth)
        diffused = 1 / (1 + 0.16 * depth)  # drops scatter forwards, so most light gets through
        moonlight = self.moon_flux * self.moon_ray[2] / (np.pi * DEG2_PER_SR)
        skylight = 0.8 * float(np.median(self.clear_sky[self.rays[..., 2] > 0.3]))
        aureole = self.moon_flux * _forward_scattering(self._moon_cosine, 0.8)
        cloud = (
            opacity * diffused * skylight
            + 1.6 * moonlight * diffused * (1 - diffused)
            + aureole * opacity * np.exp(-0.5 * depth)
            + self._town_glow * (1 - diffused)
        )
        return self.clear_sky * (1 - opacity) + cloud + self.glare * np.exp(-moon_depth)

    @cached_property
    def _moon_cosine(self) -> np.ndarray:
        return np.minimum(self.rays @ self.moon_ray, 1)

    @cached_property
    def moonlit_air(self) -> np.ndarray:
        molecules = 3 * (1 + self._moon_cosine**2) / (16 * np.pi * DEG2_PER_SR)
        dust = _forward_scattering(self._moon_cosine, 0.7)
        scattering = (RAYLEIGH_DEPTH * molecules + AEROSOL_DEPTH * dust) / AIR_DEPTH
        return self.moon_flux * scattering * (1 - air_transmission(self.rays[..., 2]))

    @property
    def _twilight(self) -> np.ndarray:
        """About a magnitude for each degree that the Sun sinks, brightest above it."""
        body = sun(self.site, self.time)
        zenith = _radiance(max(13.3 - 1.05 * (body.alt_deg + 6), 4))
        towards = self.rays @ unit_vectors(0, body.az_deg).astype(np.float32)
        arch = 1 + 5 * np.exp(3 * (towards - 1))
        return zenith * arch * np.sqrt(airmass(self.rays[..., 2]))

    @cached_property
    def _town_glow(self) -> np.ndarray:
        towards = self.rays @ unit_vectors(0, TOWN_AZ_DEG).astype(np.float32)
        return _radiance(21.8) * (0.25 + 6 * np.exp(5 * (towards - 1)))

    @property
    def _milky_way(self) -> np.ndarray:
        ra_deg, dec_deg = np.array(GALACTIC_CENTRE_AND_POLE)
        centre, pole = unit_vectors(*to_altaz(ra_deg, dec_deg, self.site, self.time))
        axes = np.array([centre, np.cross(pole, centre), pole], np.float32)
        inwards, sideways, height = np.moveaxis(self.rays @ axes.T, -1, 0)
        px_per_rad = TILE_PX / (2 * np.pi)
        clumps = sample(
            fractal(0, 1.3), px_per_rad * np.arctan2(sideways, inwards), px_per_rad * height
        )
        band = np.exp(-((height / 0.16) ** 2) + 0.7 * inwards + 0.25 * clumps)
        rift = np.exp(-(((height + 0.02 * clumps) / 0.035) ** 2)) * (1 + inwards) / 2
        return _radiance(22.2) * band * (1 - 0.75 * rift)
