"""The names and meanings of the cell features."""

from enum import IntEnum


class Condition(IntEnum):
    """What a frame allows. Pixel features exist below NOT_SKY, star evidence only for STARS."""

    STARS = 0
    NO_REFERENCE = 1
    NO_SITE = 2
    NO_TIME = 3
    DAYLIGHT = 4
    NOT_SKY = 5
    SATURATED = 6

    @property
    def reason(self) -> str:
        return _REASONS[self]


_REASONS = {
    Condition.STARS: "The stars were measured.",
    Condition.NO_REFERENCE: "No frame from this camera has shown a starry sky yet.",
    Condition.NO_SITE: "The site is not known, so the stars cannot be placed.",
    Condition.NO_TIME: "The frame has no time, so the stars cannot be placed.",
    Condition.DAYLIGHT: "The Sun is less than 6° below the horizon.",
    Condition.NOT_SKY: "The frame is blank or shows something other than the sky.",
    Condition.SATURATED: "The frame is saturated.",
}

PIXEL = {
    "background_median": "Median of the sky background",
    "background_mean": "Mean of the sky background",
    "background_std": "Standard deviation of the sky background",
    "star_density": "Stars detected per pixel",
    "residual_median": "Median of the frame less its background",
    "residual_mean": "Mean of the frame less its background",
    "residual_std": "Standard deviation of the frame less its background",
}
BODIES = {
    "sun_alt": "Altitude of the Sun, degrees",
    "sun_az": "Azimuth of the Sun, degrees",
    "moon_alt": "Altitude of the Moon, degrees",
    "moon_az": "Azimuth of the Moon, degrees",
}
SKY = {
    "brightness": "Logarithm of the cell's brightness against the whole sky's",
    "texture": "Relative ripple of the background over a few degrees",
}
MOONLIGHT = {
    "moon_phase": "Lit share of the Moon's disc",
    "moon_distance": "Degrees from the cell's centre to the Moon",
    "moon_inside": "1 if the Moon stands in the cell",
}
STARLIGHT = {
    "transmission": "Starlight received, as a share of a clear sky's",
    "transmission_error": "Standard error of the transmission",
    "best_transmission": "Transmission in the clearest part of the frame",
    "dimmed_share": "Share of the cell in which cloud dims the stars",
    "lit_share": "Share of the cell in which lit cloud outshines a clear sky",
    "cloud_share": "Share of the cell under cloud, by all the evidence",
    "ripple": "Structure in the background, in units of a clear sky's",
    "murk": "Logarithm of how much a veil brightens even the darkest part of a moonlit sky",
    "aureole": "Logarithm of how much the sky near the Moon outshines a clear one",
    "glare_share": "Share of the cell that the Moon's glare washes out",
}
BOOKKEEPING = {
    "cell": "The cell's number",
    "star_camera": "1 if this camera has shown stars",
    "condition": "0 if the stars were measured, else the code of the reason why not",
}

MEASURED_DESCRIPTIONS = PIXEL | BODIES | SKY | MOONLIGHT | STARLIGHT | BOOKKEEPING
MEASURED = tuple(MEASURED_DESCRIPTIONS)
