"""Extractors for images and media. Each imports its library on first use."""

import io
from importlib import metadata
from typing import IO

from roundcrawl.extract.records import Content, Source

# Demuxers for files that are complete in themselves. Playlists (hls, dash, concat) would open what they name.
_CONTAINERS = "mov,matroska,avi,asf,flv,mpeg,mpegts,ogg,mp3,aac,flac,wav,aiff"
_CONTAINER_NAMES = {"mov,mp4,m4a,3gp,3g2,mj2": "mp4", "matroska,webm": "matroska"}
# Left to itself, Pillow tries every format that it knows, and some of those run other programs.
_IMAGE_FORMATS = {
    "image/jpeg": "JPEG",
    "image/png": "PNG",
    "image/gif": "GIF",
    "image/webp": "WEBP",
    "image/avif": "AVIF",
    "image/bmp": "BMP",
    "image/tiff": "TIFF",
    "image/x-icon": "ICO",
}


class ImageExtractor:
    """Reads an image's format and size from its header."""

    mime_types = tuple(_IMAGE_FORMATS)

    @property
    def version(self) -> str:
        return metadata.version("pillow")

    def extract(self, source: Source) -> Content:
        from PIL import Image

        Image.MAX_IMAGE_PIXELS = None  # only the header is read
        with Image.open(io.BytesIO(source.body), formats=list(_IMAGE_FORMATS.values())) as image:
            details = {"format": str(image.format).lower(), "width": str(image.width), "height": str(image.height)}
        return Content(details=details)


class MediaExtractor:
    """Reads the format, duration and size of audio or video."""

    mime_types = ("audio/*", "video/*", "application/ogg")

    @property
    def version(self) -> str:
        return metadata.version("av")

    def extract(self, source: Source) -> Content:
        import av

        limits = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
        with av.open(
            io.BytesIO(source.body), "r", container_options=limits, io_open=_refuse, metadata_errors="replace"
        ) as container:
            details = {"format": _CONTAINER_NAMES.get(container.format.name, container.format.name)}
            if container.duration is not None:
                details["duration_seconds"] = f"{container.duration / av.time_base:.3f}"
            for video in container.streams.video[:1]:
                if video.codec_context is not None:
                    details.update(width=str(video.width), height=str(video.height))
            return Content(title=container.metadata.get("title"), details=details)


def _refuse(url: str, flags: int, options: dict[str, str]) -> IO[bytes]:
    raise PermissionError(f"the file refers to {url}, which is not opened")
