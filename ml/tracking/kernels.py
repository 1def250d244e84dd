"""The steps of `Tracker.update`: viper kernels on a track table and a detection table.

Each table is an `array("i")` of fixed-size records. Viper has no floats, so values are fixed-point:
lengths in 1/64 pixel, times in milliseconds, scores in 1/65,536, and gains and costs in 1/1,024.
The limits below keep every product within 32 bits.

The kernels share one module because MicroPython inlines a `const` only in the module that defines
it. They spell out `min`, `max` and `abs` as conditional expressions, because calls are slow.

The time constants and the cost weights were tuned for HOTA on the first half of each clip in
scripts/support/clips.py, on other pedestrian footage, and on simulated fast and small objects.
"""

from array import array

import micropython
from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from collections.abc import Callable

    from micropython import ptr32, uint

    from ml.typedefs import Detection, Result

# The fields that both record types start with. Each y field is at the index of its x field + 1,
# so `axis` (0 or 1) selects it.
_X = const(0)  # The box's centre.
_Y = const(1)
_WIDTH = const(2)
_HEIGHT = const(3)
_SCORE = const(4)  # For a track, the moving average.
_CLASS_ID = const(5)
_MATCH = const(6)  # The index of the matched record in the other table, or _UNMATCHED.
_UNMATCHED = const(-1)

# The remaining field of a detection record.
_MATCH_COST = const(7)
_DETECTION_WORDS = const(8)
_DETECTION_BYTES = const(4 * _DETECTION_WORDS)

# The remaining fields of a track record.
_ID = const(7)  # 0 while the track is tentative, which is until its second detection.
_VELOCITY = const(8)  # (x, y) per second. It responds quickly, and predicts the next frame.
_MEAN_VELOCITY = const(10)  # The moving average of _VELOCITY. It predicts an undetected track.
_AGE_MS = const(12)  # Since the first detection.
_MISSED_MS = const(13)  # Since the latest detection.
_MISSED_FRAMES = const(14)
_CLASS_VOTES = const(15)  # The lead of _CLASS_ID over all other classes, as a sum of scores.
_TRACK_WORDS = const(16)
_TRACK_BYTES = const(4 * _TRACK_WORDS)

# The fields of the state array.
_TRACK_COUNT = const(0)
_LAST_ID = const(1)
_PREVIOUS_DT_MS = const(2)
_STATE_WORDS = const(3)

# Fixed-point formats.
_PIXEL_BITS = const(6)
_HALF_PIXEL = const(32)
_SCORE_BITS = const(16)
SCORE_SCALE = const(1 << _SCORE_BITS)
_GAIN_BITS = const(10)
_GAIN_ONE = const(1 << _GAIN_BITS)
_GAIN_HALF = const(_GAIN_ONE // 2)
_MEAN_GAIN_BITS = const(9)  # One bit fewer, because it multiplies a difference of velocities.
_MEAN_GAIN_HALF = const(1 << _MEAN_GAIN_BITS - 1)

# Limits.
_MAX_PIXELS = const(8191)  # All bits set, so one comparison checks the OR of several values.
_MAX_SPEED = const(1 << 20)
_MAX_AGE = const(1_000_000_000)  # In milliseconds or frames.
_MAX_CLASS_VOTES = const(4 * SCORE_SCALE)
_MAX_PREDICTION_MS = const(2000)  # An undetected track stops moving after this time.
_SHORT_FRAME_MS = const(50)  # In shorter frames, a tentative track may go undetected...
_TENTATIVE_MISSED_FRAMES = const(2)  # ...this many times in a row.

# The gate: the square around a track's predicted centre in which a detection can match it.
_GATE_RADIUS_SIDES = const(2)  # In multiples of the track's shorter side.
_GATE_GROWTH_BITS = const(7)  # The radius grows by one more side in the first 2 ** 7 missed ms.
_GATE_MAX_ASPECT = const(3)  # The shorter side counts as at least 1/3 of the longer one.

# The match cost. A pair can match only if its cost is below _MAX_COST.
_MAX_COST = const(1024)
_INFINITE_COST = const(1 << 20)
_DISTANCE_WEIGHT = const(512)  # Times distance / (gate radius / 2).
_HEIGHT_WEIGHT = const(512)  # Times height difference / sum of the heights.
_WIDTH_WEIGHT = const(128)  # Likewise. Limbs and neighbours change a box's width, so it is lower.
_CLASS_MISMATCH_FACTOR = const(3)  # A misclassified object's box is still where it is expected.
_CLASS_MISMATCH_COST = const(64)
_LOW_SCORE_WEIGHT = const(768)  # Times (1 - score): a low-score detection must be closer.

# The priority penalty, which is added to the cost to rank tracks that compete for a detection.
_TENTATIVE_PENALTY = const(256)
_TRACK_SCORE_BONUS = const(256)  # Times the track's score.
_MISSED_PENALTY_BITS = const(5)  # The penalty is 1 for each 2 ** 5 missed ms.

# The filter's time constants: how much history each estimate averages over.
_POSITION_TIME_MS = const(16)
_VELOCITY_TIME_MS = const(16)  # Plus one frame, because detection noise is per frame.
_MEAN_VELOCITY_TIME_MS = const(300)
_SIZE_TIME_MS = const(200)
_SCORE_TIME_MS = const(2000)
# The range to which the time between two detections is clamped when they are weighted.
_MIN_INTERVAL_MS = const(12)
_MAX_INTERVAL_MS = const(10_000)

_DUPLICATE_DIVISOR = const(6)  # A duplicate's edges are within 1/6 of its size of another box's.

_round, _len = round, len  # A module global is looked up faster than a builtin.
_NO_EXTRA = None  # Viper gives a literal None another type than an object.


def allocate_track_table(capacity: int) -> "array[int]":
    return array("i", bytes(_TRACK_BYTES * capacity))


def allocate_detection_table(capacity: int) -> "array[int]":
    return array("i", bytes(_DETECTION_BYTES * capacity))


def allocate_state() -> "array[int]":
    """Return the counters that the kernels keep between frames. Attributes would be slower."""
    return array("i", bytes(4 * _STATE_WORDS))


@micropython.viper
def load_detections(table: ptr32, capacity: int, result: object, out: object) -> int:
    """Return the number of detections in `result`.

    The first `capacity` are written to `table` as records, and to the list `out` unchanged.
    Raises `OverflowError` for a rect with a negative size, or with a value beyond _MAX_PIXELS.
    """
    # Viper accepts only `object` in the signature, so the real types are declared here.
    classes: Result = result  # type: ignore[assignment]
    detections: list[Detection] = out  # type: ignore[assignment]
    count = class_id = 0
    for class_detections in classes:
        if class_detections:
            for detection in class_detections:
                if count < capacity:
                    detections[count] = detection
                    left, top, width, height = detection[0]
                    x, y = int(_round(left)), int(_round(top))
                    w, h = int(_round(width)), int(_round(height))
                    score = int(_round(detection[1] * 65536.0))
                    all_bits = (x if x > 0 else 0 - x) | (y if y > 0 else 0 - y) | w | h
                    if all_bits < 0 or all_bits > _MAX_PIXELS:
                        raise OverflowError(detection[0])
                    w, h = w if w else 1, h if h else 1
                    score = 0 if score < 0 else score if score < SCORE_SCALE else SCORE_SCALE
                    offset = count * _DETECTION_WORDS
                    table[offset + _X] = (x << _PIXEL_BITS) + w * _HALF_PIXEL
                    table[offset + _Y] = (y << _PIXEL_BITS) + h * _HALF_PIXEL
                    table[offset + _WIDTH] = w << _PIXEL_BITS
                    table[offset + _HEIGHT] = h << _PIXEL_BITS
                    table[offset + _SCORE] = score
                    table[offset + _CLASS_ID] = class_id
                    table[offset + _MATCH] = _UNMATCHED
                    table[offset + _MATCH_COST] = _INFINITE_COST
                count += 1
        class_id += 1  # noqa: SIM113 (enumerate would allocate a tuple for each class)
    return count


@micropython.viper
def predict_tracks(track: ptr32, state: ptr32, dt_ms: int, max_missed_ms: int) -> object:
    """Advance each track by `dt_ms`, and remove the expired ones.

    `track` is passed as the track table, and then points at each record in turn: viper keeps the
    first three arguments in registers.
    """
    table = uint(track)
    # The timeout is at least 2.5 previous frame intervals. So at any steady frame rate a track
    # survives one missed frame, but a single long interval is a pause, and removes it.
    timeout_ms = state[_PREVIOUS_DT_MS] * 5 >> 1
    timeout_ms = timeout_ms if timeout_ms > max_missed_ms else max_missed_ms
    tentative_timeout_frames = _TENTATIVE_MISSED_FRAMES if dt_ms < _SHORT_FRAME_MS else 0
    kept_count = 0
    for index in range(state[_TRACK_COUNT]):
        track = ptr32(table + index * _TRACK_BYTES)
        missed_ms, missed_frames = track[_MISSED_MS], track[_MISSED_FRAMES]
        if missed_ms + dt_ms > timeout_ms:
            continue
        if missed_frames > tentative_timeout_frames and track[_ID] == 0:
            continue
        motion_ms = _MAX_PREDICTION_MS - missed_ms if missed_ms < _MAX_PREDICTION_MS else 0
        motion_ms = motion_ms if motion_ms < dt_ms else dt_ms
        for axis in range(2):
            if missed_frames:
                track[_VELOCITY + axis] = track[_MEAN_VELOCITY + axis]
            track[_X + axis] += (track[_VELOCITY + axis] * motion_ms + 500) // 1000
        age_ms = track[_AGE_MS] + dt_ms
        track[_AGE_MS] = age_ms if age_ms < _MAX_AGE else _MAX_AGE
        track[_MISSED_MS] = missed_ms + dt_ms
        track[_MISSED_FRAMES] = missed_frames + 1 if missed_frames < _MAX_AGE else missed_frames
        track[_MATCH] = _UNMATCHED
        if kept_count < index:
            destination = ptr32(table + kept_count * _TRACK_BYTES)
            for field in range(_TRACK_WORDS):
                destination[field] = track[field]
        kept_count += 1
    state[_TRACK_COUNT] = kept_count
    state[_PREVIOUS_DT_MS] = dt_ms
    return None


@micropython.viper
def match_tracks(detections: ptr32, offset: int, tracks: ptr32, state: ptr32, count: int) -> int:
    """Match the tracks with `count` detections, lowest cost first. Return how many are unmatched.

    Deferred acceptance (Gale and Shapley, 1962) gives the greedy matching without listing or
    sorting the pairs: a track takes the lowest-cost detection that no other track holds at a lower
    cost, and the track that it displaces searches again.

    The value of `offset` is ignored: it is an argument so that viper keeps it in a register.
    """
    last_offset = (count - 1) * _DETECTION_WORDS
    unmatched_count = count
    for first_index in range(state[_TRACK_COUNT]):
        index = first_index
        while index != _UNMATCHED:
            track = ptr32(uint(tracks) + index * _TRACK_BYTES)
            x, y = track[_X], track[_Y]
            w, h = track[_WIDTH], track[_HEIGHT]
            missed_ms = track[_MISSED_MS]
            missed_ms = missed_ms if missed_ms < _MAX_PREDICTION_MS else _MAX_PREDICTION_MS

            side, long_side = w if w < h else h, h if w < h else w
            side = side if side * _GATE_MAX_ASPECT > long_side else long_side // _GATE_MAX_ASPECT
            gate_radius = side * _GATE_RADIUS_SIDES + (
                side if missed_ms >> _GATE_GROWTH_BITS else side * missed_ms >> _GATE_GROWTH_BITS
            )
            gate_left, gate_right = x - gate_radius, x + gate_radius
            priority_penalty = (
                (0 if track[_ID] else _TENTATIVE_PENALTY)
                - (track[_SCORE] * _TRACK_SCORE_BONUS >> _SCORE_BITS)
                + (missed_ms >> _MISSED_PENALTY_BITS)
            )

            best_offset = _UNMATCHED
            best_cost = _INFINITE_COST
            offset = 0 - _DETECTION_WORDS
            while offset < last_offset:
                offset += _DETECTION_WORDS
                # _X is 0, and is left out of these indices to save an addition.
                if detections[offset] <= gate_left or detections[offset] >= gate_right:
                    continue
                dy = detections[offset + _Y] - y
                dy = dy if dy > 0 else 0 - dy
                if dy >= gate_radius:
                    continue
                dx = detections[offset] - x
                dx = dx if dx > 0 else 0 - dx
                dw, dh = detections[offset + _WIDTH] - w, detections[offset + _HEIGHT] - h
                distance = dx + (dy >> 1) if dx > dy else dy + (dx >> 1)  # About Euclidean.
                cost = distance * _DISTANCE_WEIGHT // (gate_radius >> 1)
                height_cost = (dh if dh > 0 else 0 - dh) * _HEIGHT_WEIGHT // (dh + h + h)
                cost += height_cost + (dw if dw > 0 else 0 - dw) * _WIDTH_WEIGHT // (dw + w + w)
                if detections[offset + _CLASS_ID] != track[_CLASS_ID]:
                    cost = cost * _CLASS_MISMATCH_FACTOR + _CLASS_MISMATCH_COST
                score_deficit = SCORE_SCALE - detections[offset + _SCORE]
                cost += score_deficit * _LOW_SCORE_WEIGHT >> _SCORE_BITS
                if cost < _MAX_COST:
                    cost += priority_penalty + height_cost  # Height counts twice in the ranking.
                    if cost < best_cost and cost < detections[offset + _MATCH_COST]:
                        best_offset, best_cost = offset, cost
            if best_offset == _UNMATCHED:
                track[_MATCH] = _UNMATCHED
                break

            displaced_index = detections[best_offset + _MATCH]
            track[_MATCH] = best_offset // _DETECTION_WORDS
            detections[best_offset + _MATCH] = index
            detections[best_offset + _MATCH_COST] = best_cost
            index = displaced_index
            if displaced_index == _UNMATCHED:
                unmatched_count -= 1
    return unmatched_count


@micropython.viper
def correct_tracks(track: ptr32, detection: ptr32, state: ptr32) -> object:
    """Update each matched track from its detection, and assign an id if it is tentative.

    This is an alpha-beta filter with time-dependent gains. Each estimate is a weighted mean of the
    detection, weighted by the time since the previous one, and of the track's history, weighted by
    a time constant or by the track's age if that is less.

    `track` and `detection` are passed as the two tables, as in `predict_tracks`.
    """
    track_table, detection_table = uint(track), uint(detection)
    for index in range(state[_TRACK_COUNT]):
        track = ptr32(track_table + index * _TRACK_BYTES)
        if track[_MATCH] == _UNMATCHED:
            continue
        detection = ptr32(detection_table + track[_MATCH] * _DETECTION_BYTES)
        interval_ms = track[_MISSED_MS]
        age_ms = track[_AGE_MS] - interval_ms  # At the previous detection.
        interval_ms = interval_ms if interval_ms < _MAX_INTERVAL_MS else _MAX_INTERVAL_MS
        interval_ms = interval_ms if interval_ms > _MIN_INTERVAL_MS else _MIN_INTERVAL_MS

        # A low score or a changed size usually means a box around part of the object, or around
        # two objects, so both reduce the measurement's weight.
        score, mean_score = detection[_SCORE], track[_SCORE]
        score_ratio = (score << _GAIN_BITS) // mean_score if score < mean_score else _GAIN_ONE
        size_change = 0
        for axis in range(2):
            size_error = detection[_WIDTH + axis] - track[_WIDTH + axis]
            size_error = size_error if size_error > 0 else 0 - size_error
            size_change += (size_error << _GAIN_BITS) // track[_WIDTH + axis]
        measurement_weight = score_ratio * score_ratio // (_GAIN_ONE + size_change)
        weight_ms = (interval_ms * measurement_weight >> _GAIN_BITS) + 1

        history_ms = age_ms if age_ms < _POSITION_TIME_MS else _POSITION_TIME_MS
        position_gain = (weight_ms << _GAIN_BITS) // (weight_ms + history_ms)
        history_ms = _VELOCITY_TIME_MS + interval_ms
        velocity_ms = weight_ms + (age_ms if age_ms < history_ms else history_ms)
        history_ms = age_ms if age_ms < _MEAN_VELOCITY_TIME_MS else _MEAN_VELOCITY_TIME_MS
        mean_gain = (weight_ms << _MEAN_GAIN_BITS) // (weight_ms + history_ms)
        history_ms = age_ms + interval_ms
        history_ms = history_ms if history_ms < _SIZE_TIME_MS else _SIZE_TIME_MS
        size_gain = (weight_ms << _GAIN_BITS) // (weight_ms + history_ms)

        for axis in range(2):
            position_error = detection[_X + axis] - track[_X + axis]
            correction = position_error * position_gain + _GAIN_HALF >> _GAIN_BITS
            track[_X + axis] += correction
            velocity = (
                track[_VELOCITY + axis]
                + (correction * measurement_weight >> _GAIN_BITS) * 1000 // velocity_ms
            )
            velocity = velocity if velocity < _MAX_SPEED else _MAX_SPEED
            velocity = velocity if velocity > -_MAX_SPEED else -_MAX_SPEED
            track[_VELOCITY + axis] = velocity
            track[_MEAN_VELOCITY + axis] += (
                velocity - track[_MEAN_VELOCITY + axis]
            ) * mean_gain + _MEAN_GAIN_HALF >> _MEAN_GAIN_BITS
            size_error = detection[_WIDTH + axis] - track[_WIDTH + axis]
            track[_WIDTH + axis] += size_error * size_gain + _GAIN_HALF >> _GAIN_BITS
        track[_SCORE] += (score - mean_score) * interval_ms // (interval_ms + _SCORE_TIME_MS)

        # The Boyer-Moore majority vote. Votes are capped so that a lasting change of class wins.
        votes = track[_CLASS_VOTES]
        votes += score if detection[_CLASS_ID] == track[_CLASS_ID] else 0 - score
        if votes < 0:
            track[_CLASS_ID] = detection[_CLASS_ID]
            votes = 0 - votes
        track[_CLASS_VOTES] = votes if votes < _MAX_CLASS_VOTES else _MAX_CLASS_VOTES
        track[_MISSED_MS] = track[_MISSED_FRAMES] = 0
        if track[_ID] == 0:
            state[_LAST_ID] += 1
            track[_ID] = state[_LAST_ID]
    return None


@micropython.viper
def create_tracks(
    other: ptr32, tracks: ptr32, state: ptr32, count: int, start_score: int, max_tracks: int
) -> object:
    """Create a tentative track for each unmatched detection that scores at least `start_score`.

    Per-class NMS can leave one object with a box in several classes, so a detection that duplicates
    one that has a track is skipped.

    `other` is passed as the table of `count` detections, as in `predict_tracks`.
    """
    detection_table = uint(other)
    for index in range(count):
        detection = ptr32(detection_table + index * _DETECTION_BYTES)
        if state[_TRACK_COUNT] >= max_tracks:
            break
        if detection[_MATCH] != _UNMATCHED or detection[_SCORE] < start_score:
            continue
        axis = 0  # Reaches 2 if the edges on both axes coincide with another detection's.
        for other_index in range(count):
            other = ptr32(detection_table + other_index * _DETECTION_BYTES)
            axis = 0
            while other[_MATCH] >= 0 and axis < 2:
                # The larger edge distance is the centre distance plus half the size difference.
                size = detection[_WIDTH + axis]
                centre_error = (other[_X + axis] - detection[_X + axis]) * _DUPLICATE_DIVISOR
                size_error = (other[_WIDTH + axis] - size) * (_DUPLICATE_DIVISOR // 2)
                size_error = size_error if size_error > 0 else 0 - size_error
                if (centre_error if centre_error > 0 else 0 - centre_error) + size_error > size:
                    break
                axis += 1
            if axis == 2:
                break
        if axis == 2:
            continue
        track = ptr32(uint(tracks) + state[_TRACK_COUNT] * _TRACK_BYTES)
        for field in range(_TRACK_WORDS):
            track[field] = detection[field] if field <= _MATCH else 0
        track[_CLASS_VOTES] = detection[_SCORE]
        detection[_MATCH] = state[_TRACK_COUNT]
        state[_TRACK_COUNT] += 1
    return None


@micropython.viper
def collect_tracks(
    table: object, state: ptr32, loaded: object, count: int, coast_ms: int, track_type: object
) -> object:
    """Return a list with a `track_type` for each track that has an id and is detected or coasting.

    `loaded` is the list that `load_detections` filled. Its `count` items are then set to None, so
    that their masks can be garbage-collected.
    """
    # Indexing the array gives objects, which can be divided by a float; a pointer's ints cannot.
    fields: array[int] = table  # type: ignore[assignment]
    detections: list[Detection] = loaded  # type: ignore[assignment]
    create_track: Callable[..., object] = track_type  # type: ignore[assignment]
    table_address = uint(ptr32(table))
    tracks = []
    for index in range(state[_TRACK_COUNT]):
        track = ptr32(table_address + index * _TRACK_BYTES)
        if track[_ID] == 0:
            continue
        offset = index * _TRACK_WORDS
        missed_ms = track[_MISSED_MS]
        if track[_MATCH] != _UNMATCHED:
            detection = detections[track[_MATCH]]
            score, missed = detection[1], 0.0
            extra = detection[2] if int(_len(detection)) > 2 else _NO_EXTRA
        elif missed_ms < coast_ms and missed_ms < track[_AGE_MS] - missed_ms:
            score, missed = fields[offset + _SCORE] / 65536.0, fields[offset + _MISSED_MS] / 1000.0
            extra = _NO_EXTRA
        else:
            continue
        w, h = track[_WIDTH], track[_HEIGHT]
        rect = (
            track[_X] - (w >> 1) + _HALF_PIXEL >> _PIXEL_BITS,
            track[_Y] - (h >> 1) + _HALF_PIXEL >> _PIXEL_BITS,
            w + _HALF_PIXEL >> _PIXEL_BITS,
            h + _HALF_PIXEL >> _PIXEL_BITS,
        )
        velocity_offset = offset + _MEAN_VELOCITY
        velocity = (fields[velocity_offset] / 64.0, fields[velocity_offset + 1] / 64.0)
        age = fields[offset + _AGE_MS] / 1000.0
        tracks.append(
            create_track(track[_ID], rect, score, track[_CLASS_ID], velocity, extra, age, missed)
        )
    while count:
        count -= 1
        detections[count] = None  # type: ignore[call-overload]
    return tracks


@micropython.viper
def contains_track(tracks: ptr32, state: ptr32, track_id: int) -> bool:
    """Return whether a track has the id `track_id`."""
    for index in range(state[_TRACK_COUNT]):  # noqa: SIM110 (viper has no generators)
        if tracks[index * _TRACK_WORDS + _ID] == track_id:
            return True
    return False
