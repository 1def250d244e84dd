"""Demuxing a video file, with detection of the packets that FFmpeg skips without an error."""

import struct
from collections.abc import Iterator

import av
from av.container import InputContainer
from av.stream import Stream

type Packet = av.Packet[Stream]

DAMAGE_MESSAGE = "truncated or damaged: frames may be missing"
_DURATION_TOLERANCE = 1.0  # Seconds by which an intact file may be shorter than declared.
_AVI_CHUNK_HEADER_BYTES = 8  # An index entry points at the header, and a packet at the payload.
_AVI_HEADER = struct.Struct("<24x4s20xI")  # The `avih` tag, and its dwTotalFrames.
_OPEN_DML_BYTES = 1 << 30  # In a larger AVI, dwTotalFrames covers only the first RIFF chunk.
# Formats that store packets contiguously, and the maximum framing bytes between two of them.
_CONTIGUOUS_FORMATS = {"matroska", "flv"}
_MAX_FRAMING_BYTES = 2048


def _read_packets(container: InputContainer) -> Iterator[Packet | None]:
    """Yield the packets of all streams, and None wherever the demuxer loses synchronization."""
    while True:
        try:
            yield from container.demux()
            return
        except av.BlockingIOError:  # MPEG-TS returns EAGAIN after each 64 KiB without a sync byte.
            yield None


def _read_avi_frame_count(container: InputContainer, stream: av.VideoStream) -> int:
    """Return the frame count in an AVI's header, which includes empty (repeated) frames."""
    if (container.size or 0) >= _OPEN_DML_BYTES:
        return stream.frames
    with open(container.name, "rb") as file:
        tag, frame_count = _AVI_HEADER.unpack(file.read(_AVI_HEADER.size).ljust(_AVI_HEADER.size))
    return int(frame_count) if tag == b"avih" else stream.frames


def _demux_avi(container: InputContainer, stream: av.VideoStream) -> Iterator[Packet]:
    """AVI has no timestamps: FFmpeg counts chunks, so each lost chunk shifts all later frames.

    The index, if the file has one, gives each chunk's true frame number.
    """
    # Maps the file offset of each indexed packet that has not been read to its frame number.
    unread_entries = {
        entry.pos + _AVI_CHUNK_HEADER_BYTES: entry.timestamp
        for entry in stream.index_entries
        if entry.size
    }
    frame_count = _read_avi_frame_count(container, stream)
    entry_count, is_indexed, end_frame = len(unread_entries), False, 0
    for packet in container.demux():
        if packet.stream is not stream:
            continue
        if packet.pos is not None and packet.dts is not None:
            is_indexed = packet.pos in unread_entries
            shift = unread_entries.pop(packet.pos, packet.dts) - packet.dts
            packet.dts += shift
            if packet.pts is not None:
                packet.pts += shift
            end_frame = packet.dts + 1
        yield packet
    # Trailing empty frames yield no packet, so a complete, indexed file may end before
    # `frame_count`. FFmpeg scales `duration` down if the file is shorter than its RIFF size.
    is_complete = is_indexed and (stream.duration or 0) >= stream.frames >= frame_count
    if end_frame < frame_count and not is_complete:
        raise ValueError(f"truncated or damaged: it has {end_frame} of its {frame_count} frames")
    if 0 < len(unread_entries) < entry_count:  # An index that matches no packet has wrong offsets.
        raise ValueError(DAMAGE_MESSAGE)


def _demux_timestamped(container: InputContainer, stream: av.VideoStream) -> Iterator[Packet]:
    """Detect loss from the declared duration, the MP4 index, and gaps in both bytes and time."""
    formats = set(container.format.name.split(","))
    is_contiguous = bool(formats & _CONTIGUOUS_FORMATS)
    unread_count = len(stream.index_entries) if "mp4" in formats else 0  # It lists every packet.
    is_damaged = has_skipped_bytes = False
    end_time = video_end_time = 0.0
    end_offset = 0
    for packet in _read_packets(container):  # Of all streams, as audio may outlast the video.
        if packet is None:
            is_damaged = True
            continue
        if is_contiguous and packet.pos is not None:
            has_skipped_bytes |= 0 < end_offset < packet.pos - _MAX_FRAMING_BYTES
            side_data_bytes = sum(data.data_size for data in packet.iter_sidedata())
            end_offset = max(end_offset, packet.pos) + packet.size + side_data_bytes
        if packet.pts is not None:
            time = float(packet.pts * packet.time_base)
            duration = float((packet.duration or 0) * packet.time_base)
            end_time = max(end_time, time + duration)
            if packet.stream is stream:
                # A time gap alone is a variable frame rate; skipped bytes alone are padding.
                is_damaged |= has_skipped_bytes and 0 < video_end_time < time - duration / 2
                has_skipped_bytes, video_end_time = False, max(video_end_time, time + duration)
        if packet.stream is stream:
            unread_count -= packet.pos is not None
            yield packet
    declared_duration = (container.duration or 0) / av.time_base
    if 0 < end_time < declared_duration - _DURATION_TOLERANCE:
        raise ValueError(
            f"truncated: it ends after {end_time:.1f} of its {declared_duration:.1f} seconds"
        )
    if is_damaged or unread_count > 0:
        raise ValueError(DAMAGE_MESSAGE)


def demux_video(container: InputContainer, stream: av.VideoStream) -> Iterator[Packet]:
    """Yield the packets of `stream`, then raise ValueError if any are missing from the file."""
    demux = _demux_avi if container.format.name == "avi" else _demux_timestamped
    return demux(container, stream)
