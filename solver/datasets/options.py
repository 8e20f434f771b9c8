"""How to read a data set where its files leave room for doubt. Each field is a key of `[data]`."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from solver.records import Record

Heading = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern="^[^\x00]*$")
]
ShapeText = Annotated[str, StringConstraints(pattern="^[13]x[1-9][0-9]{0,5}x[1-9][0-9]{0,5}$")]


class Reading(Record):
    """Every field takes text, so that one of an `Ambiguous` error's choices can be passed as it is."""

    text_column: Heading | None = Field(
        None, title="Column of texts", description="Only needed if its heading is not a usual one."
    )
    label_column: Heading | None = Field(
        None,
        title="Column of labels",
        description='Only needed if its heading is not a usual one. For rows of pixels, also "first" or "last".',
    )
    image_column: Heading | None = Field(
        None,
        title="Column of images",
        description="Of pictures, or of their file names. Only needed if its heading is not a usual one.",
    )
    split: Heading | None = Field(
        None, title="Split", description='Which part of a file that holds several, such as "test" or "train".'
    )
    image_array: Heading | None = Field(
        None, title="Array of images", description="Only needed if its name is not a usual one."
    )
    label_array: Heading | None = Field(
        None, title="Array of labels", description="Only needed if its name is not a usual one."
    )
    image_shape: ShapeText | None = Field(
        None,
        title="Image shape",
        description='Channels, height and width, such as "3x32x32": for rows of pixels, and pictures of mixed sizes.',
    )
    channels: Literal["first", "last"] | None = Field(
        None, title="Channels", description="Where an array has its colour channels, if both would fit."
    )
    example_axis: Literal["first", "last"] | None = Field(
        None,
        title="Axis of examples",
        description="Which axis of a MAT array counts the images, if both fit.",
    )
    pixel_order: Literal["rows", "columns"] | None = Field(
        None,
        title="Pixel order",
        description='"columns" if an array holds each image column by column, and so looks turned on its side.',
    )
    white: float | None = Field(
        None, gt=0, title="Value of white", description="The value of a full pixel, such as 255, 16 or 4095."
    )
    background: Literal["black", "white", "ignore"] | None = Field(
        None,
        title="Background",
        description='What shows through transparent pixels, or "ignore" to drop alpha.',
    )
    resize: Literal["stretch", "crop"] | None = Field(
        None,
        title="Resizing",
        description="How pictures are brought to the image shape: whole, or by their centre and undistorted.",
    )
    numbering: Literal["from_0", "from_1", "ten_is_0", "names"] | None = Field(
        None,
        title="Numbering of labels",
        description="Whether the model's first class has the label 0, the label 1 or, as in SVHN, the label 10. "
        'With "names", numbers are matched with the names of the classes.',
    )
    label_order: Literal["rows", "ids"] | None = Field(
        None,
        title="Order of labels",
        description="Whether the images follow the rows of a table of labels, or its column of numbers.",
    )

    @property
    def shape(self) -> tuple[int, ...] | None:
        return tuple(map(int, self.image_shape.split("x"))) if self.image_shape else None

    @property
    def reading(self) -> "Reading":
        """These keys alone, of a record that has others too."""
        return Reading(**{name: getattr(self, name) for name in Reading.model_fields})


def shape_text(shape: tuple[int, ...]) -> str:
    return "x".join(map(str, shape))
