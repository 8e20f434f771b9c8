"""The stylesheets keep to their tokens, and the tokens' colours work for colour-blind readers."""

import itertools
import re
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageColor

from evalsite.audit.reporting.rendering import STYLES
from solver.states import State

ROOT = Path(__file__).parents[2]
SITE, PAPER = ROOT / "evalsite/static/counterproof.css", STYLES[0]
SHEETS = [
    path for package in ("evalsite", "adjudication") for path in sorted((ROOT / package).rglob("*.css"))
]

# Machado, Oliveira and Fernandes (2009), at severity 1, on linear sRGB.
VISIONS = {
    "typical": np.eye(3),
    "protanopia": [
        [0.152286, 1.052583, -0.204868],
        [0.114503, 0.786281, 0.099216],
        [-0.003882, -0.048116, 1.051998],
    ],
    "deuteranopia": [
        [0.367322, 0.860646, -0.227968],
        [0.280085, 0.672501, 0.047413],
        [-0.011820, 0.042940, 0.968881],
    ],
    "tritanopia": [
        [1.255528, -0.076749, -0.178779],
        [-0.078411, 0.930809, 0.147602],
        [0.004733, 0.691367, 0.303900],
    ],
}
# Ottosson (2020).
TO_CONES = [
    [0.4122214708, 0.5363325363, 0.0514459929],
    [0.2119034982, 0.6806995451, 0.1073969566],
    [0.0883024619, 0.2817188376, 0.6299787005],
]
TO_OKLAB = [
    [0.2104542553, 0.7936177850, -0.0040720468],
    [1.9779984951, -2.4285922050, 0.4505937099],
    [0.0259040371, 0.7827717662, -0.8086757660],
]
LEAST_DISTANCE = 0.1
"""In Oklab: five times the difference that CSS Color 4 calls just noticeable."""
TEXT_CONTRAST, MARK_CONTRAST = 4.5, 3
"""WCAG 2.2, criteria 1.4.3 and 1.4.11."""


def colours_of(sheet, side):
    """Each colour token as sRGB on 0..1. Side 0 is light, and -1 dark."""
    tokens = re.findall(r"--([\w-]+): ([^;]*#[^;]*);", sheet.read_text())
    return {
        name: np.divide(ImageColor.getrgb(re.findall(r"#\w+", value)[side]), 255) for name, value in tokens
    }


THEMES = {"light": (SITE, 0), "dark": (SITE, -1), "paper": (PAPER, 0)}
every_theme = pytest.mark.parametrize("theme", THEMES)


def seen(colour, vision):
    linear = np.where(colour <= 0.04045, colour / 12.92, ((colour + 0.055) / 1.055) ** 2.4)
    return np.clip(np.dot(VISIONS[vision], linear), 0, 1)


def distance(one, other, vision):
    first, second = (np.dot(TO_OKLAB, np.cbrt(np.dot(TO_CONES, seen(each, vision)))) for each in (one, other))
    return np.linalg.norm(first - second)


def contrast(one, other, vision):
    dark, light = sorted(np.dot([0.2126, 0.7152, 0.0722], seen(each, vision)) for each in (one, other))
    return (light + 0.05) / (dark + 0.05)


def too_faint(inks, colours, least):
    grounds = [name for name in ("page", "surface", "sunken", "accent-wash") if name in colours]
    return [
        (ink, ground, vision)
        for ink, ground, vision in itertools.product(inks, grounds, VISIONS)
        if contrast(inks[ink], colours[ground], vision) < least
    ]


def strays(css):
    """The declarations outside the tokens that spell out a colour or a font size."""
    rules = re.sub(r"/\*.*?\*/|:root \{.*?\}", "", css, flags=re.S)
    found = []
    for name, value in re.findall(r"([\w-]+):\s*([^;{}]+)(?=[;}])", rules):
        spelt = re.sub(r'--[\w-]+|"[^"]*"', "", value)
        is_named = not ImageColor.colormap.keys().isdisjoint(re.findall(r"[a-z]+", spelt.lower()))
        is_colour = is_named or re.search(r"#\w|\b(rgba?|hsla?|hwb|(ok)?l(ab|ch)|color)\(", spelt)
        is_size = name in ("font", "font-size") and not re.search(r"var\(--text-|^inherit", value)
        if is_colour or is_size:
            found.append(f"{name}: {value.strip()}")
    return found


def test_the_measures_agree_with_known_colours():
    black, white, grey = np.zeros(3), np.ones(3), np.full(3, 0x76 / 255)
    assert distance(black, white, "typical") == pytest.approx(1, abs=1e-6)
    assert contrast(grey, white, "typical") == pytest.approx(4.54, abs=0.005)
    red, green = np.divide([214, 39, 40], 255), np.divide([44, 160, 44], 255)
    assert distance(red, green, "deuteranopia") < LEAST_DISTANCE < distance(red, green, "typical")


@every_theme
def test_every_kind_of_vision_tells_the_states_apart(theme):
    colours = colours_of(*THEMES[theme])
    distances = {
        (one.value, other.value, vision): distance(colours[f"state-{one}"], colours[f"state-{other}"], vision)
        for one, other in itertools.combinations(State, 2)
        for vision in VISIONS
    }
    assert {pair: round(each, 3) for pair, each in distances.items() if each < LEAST_DISTANCE} == {}


@every_theme
def test_text_stands_out_from_every_surface(theme):
    colours = colours_of(*THEMES[theme])
    inks = colours.keys() & {"text", "muted", "accent", "success", "warning", "danger"}
    assert too_faint({name: colours[name] for name in inks}, colours, TEXT_CONTRAST) == []


@every_theme
def test_the_edge_of_a_states_mark_stands_out_from_every_surface(theme):
    colours, css = colours_of(*THEMES[theme]), THEMES[theme][0].read_text()
    share = int(re.search(r"color-mix\(in srgb, var\(--state\b[^%;]* (\d+)%, var\(--text\)\)", css)[1]) / 100
    edges = {state: share * colours[f"state-{state}"] + (1 - share) * colours["text"] for state in State}
    assert too_faint(edges, colours, MARK_CONTRAST) == []


def test_an_exported_report_has_the_sites_state_colours_and_none_of_its_stylesheet():
    site, paper = colours_of(SITE, 0), colours_of(PAPER, 0)
    assert all(np.array_equal(site[f"state-{state}"], paper[f"state-{state}"]) for state in State)
    assert SITE.exists() and SITE not in STYLES


def test_each_state_has_a_texture_of_its_own():
    source = (ROOT / "evalsite/campaigns/templates/campaigns/textures.html").read_text()
    textures = dict(re.findall(r'<pattern id="ink-(\w+)"(.*)', source))
    assert textures.keys() == set(State) and len(set(textures.values())) == len(State)


def test_stray_colours_and_sizes_are_noticed():
    css = "#fade:hover { color: Teal; --tone: #abc; fill: rgb(0 0 0); white-space: pre; font-size: 9px }"
    assert strays(css) == ["color: Teal", "--tone: #abc", "fill: rgb(0 0 0)", "font-size: 9px"]


@pytest.mark.parametrize("sheet", SHEETS, ids=lambda path: path.name)
def test_colours_and_font_sizes_are_written_only_as_tokens(sheet):
    assert strays(sheet.read_text()) == []


@pytest.mark.parametrize(
    "sheets", [[each for each in SHEETS if each != PAPER], STYLES], ids=["site", "export"]
)
def test_every_token_that_is_used_is_defined(sheets):
    css = "".join(sheet.read_text() for sheet in sheets)
    assert set(re.findall(r"var\((--[\w-]+)\)", css)) <= set(re.findall(r"(--[\w-]+):", css))
