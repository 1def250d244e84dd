"""Non-maximum suppression and box voting.

A comparison costs viper five instructions more than a subtraction. Where several are needed at
once, the kernel ANDs the differences: the result is negative only if each of them is.
"""

import micropython
from micropython import const

TYPE_CHECKING = const(False)
if TYPE_CHECKING:
    from micropython import ptr16, ptr32, uint

    from ml.kernels.candidates import Candidates
    from ml.kernels.soft_nms import ScoreDecay

IOU_ONE = const(1 << 20)
_END = const(0xFFFF)  # It ends a linked list of candidates.

# A box.
_X1 = const(0)
_Y1 = const(1)
_X2 = const(2)
_Y2 = const(3)

# A spatial bin lists the boxes whose centres are in it. It starts with the box that encloses them.
_HEAD = const(4)
_BEST = const(5)
_BEST_SCORE = const(6)
_BIN_BYTES = const(28)

# The votes for a kept box: a sum for each side, in the order of a box, then the total weight.
_WEIGHT = const(4)
_VOTE_BYTES = const(20)

# The options.
_IOU_THRESHOLD = const(0)  # Out of IOU_ONE.
_CLASS_MASK = const(1)  # Boxes are compared if their class ids agree in these bits.
_MAX_DETECTIONS = const(2)
_VOTE = const(3)
_MARGIN = const(4)  # Out of 1024, and below the IoU threshold; 0 if any overlap matters.


# fmt: off
@micropython.viper
def suppress(box: ptr32, bin: ptr32, options: ptr32, mapping: object, candidates: object,
             decay: object) -> object:
    """Keep the best box, unlink those that it suppresses, and repeat.

    A tie goes to the lower anchor. The boxes that earlier batches kept suppress first. With `decay`
    (Soft-NMS), an overlapping box has its score lowered instead.

    To be above the IoU threshold, a box must cover that fraction of the kept box's width and
    height. So it must reach past `left`, `top`, `right` and `bottom`, which lie that far inside.
    One sweep of the bins that do so both suppresses and finds the next best. The first sweep has no
    kept box: it visits every bin, and matches no class.

    A suppressed box votes: it adds its weighted offsets from the kept box to `votes`. Integer sums
    do not depend on the order of the boxes, and so not on the size of a batch.
    """
    if TYPE_CHECKING:
        assert isinstance(candidates, Candidates)
        assert isinstance(decay, ScoreDecay) and candidates.metric
    boxes, bins = uint(box), uint(bin)
    scores, anchors = ptr32(candidates.scores), ptr16(candidates.anchors)
    class_ids, kept_indices = ptr16(candidates.class_ids), ptr16(candidates.kept_indices)
    all_votes, metric = uint(ptr32(candidates.votes)), candidates.metric
    link_buffer, first = candidates.links, candidates.first
    links = ptr16(link_buffer)
    earlier_count = int(candidates.kept_count) if first else 0
    bin_count = int(_fill_bins(
        candidates.boxes, candidates.bins, mapping, link_buffer, first, candidates.count))
    has_metric = 1 if metric else 0
    is_soft = 1 if decay else 0
    threshold, margin = options[_IOU_THRESHOLD], 0 if has_metric else options[_MARGIN]
    kept = _END
    kept_class = class_mask = -1
    left = top = -1 << 29
    right = bottom = 1 << 29
    rank = area = x1 = y1 = x2 = y2 = 0
    sums = box
    while True:
        best = _END
        best_score = 0
        position = bin_count
        while position:
            position -= 1
            bin = ptr32(bins + position * _BIN_BYTES)
            if ((bin[_X1] - right) & (left - bin[_X2])
                    & (bin[_Y1] - bottom) & (top - bin[_Y2])) >> 31:
                bin[_BEST_SCORE] = -1
                previous = _END
                next_index = bin[_HEAD]
                while next_index - _END:
                    index = next_index
                    next_index = links[index]
                    score = scores[index]
                    box = ptr32(boxes + (index << 4))
                    is_linked = index - kept
                    if (((box[_X1] - right) & (left - box[_X2])) >> 31
                            and ((box[_Y1] - bottom) & (top - box[_Y2])) >> 31
                            and is_linked and not (class_ids[index] ^ kept_class) & class_mask):
                        # Sides have 20 bits. They are multiplied 10 bits at a time, to fit in 30.
                        w = x2 if (x2 - box[_X2]) >> 31 else box[_X2]
                        w = (w - (x1 if (box[_X1] - x1) >> 31 else box[_X1])) >> 6
                        h = y2 if (y2 - box[_Y2]) >> 31 else box[_Y2]
                        h = (h - (y1 if (box[_Y1] - y1) >> 31 else box[_Y1])) >> 6
                        intersection = (h >> 10) * w + (((h & 1023) * w) >> 10)
                        w, h = (box[_X2] - box[_X1]) >> 6, (box[_Y2] - box[_Y1]) >> 6
                        union = (h >> 10) * w + (((h & 1023) * w) >> 10) - intersection + area
                        if has_metric:
                            intersection = int(metric.compute_overlap(kept, index))
                            union = IOU_ONE
                        # The union times the threshold, in the same way, which avoids a division.
                        limit = ((union & 1023) * threshold) >> 10
                        limit = (((union >> 10) & 1023) * threshold + limit) >> 10
                        if ((union >> 20) * threshold + limit - intersection) >> 31:
                            is_linked = 0
                            if has_metric and options[_VOTE]:
                                metric.vote(kept, index)
                            elif options[_VOTE]:
                                # The gain is the score, scaled so that the kept one has 12 bits.
                                shift = (scores[kept] >> 23) - (score >> 23) + 12
                                gain = 0 if shift >> 5 else (score & 0x7FFFFF | 0x800000) >> shift
                                sums[_X1] = (((box[_X1] - x1) >> 8) * gain + 2048 >> 12) + sums[_X1]
                                sums[_Y1] = (((box[_Y1] - y1) >> 8) * gain + 2048 >> 12) + sums[_Y1]
                                sums[_X2] = (((box[_X2] - x2) >> 8) * gain + 2048 >> 12) + sums[_X2]
                                sums[_Y2] = (((box[_Y2] - y2) >> 8) * gain + 2048 >> 12) + sums[_Y2]
                                sums[_WEIGHT] = sums[_WEIGHT] + gain
                        elif is_soft and intersection:
                            is_linked = int(decay.lower_score(index, intersection, union))
                            score = scores[index]
                    if is_linked:
                        previous = index
                        if (bin[_BEST_SCORE] - score or anchors[index] - anchors[bin[_BEST]]) >> 31:
                            bin[_BEST_SCORE] = score
                            bin[_BEST] = index
                    elif previous - _END:
                        links[previous] = next_index
                    else:
                        bin[_HEAD] = next_index
            score = bin[_BEST_SCORE]
            if not score >> 31 and (not best - _END or (
                    best_score - score or anchors[bin[_BEST]] - anchors[best]) >> 31):
                best_score = score
                best = bin[_BEST]

        if (rank - earlier_count) >> 31:
            kept = kept_indices[rank]
            sums = ptr32(all_votes + rank * _VOTE_BYTES)
        elif best - _END and options[_MAX_DETECTIONS] - rank:
            kept_indices[rank] = kept = best
            sums = ptr32(all_votes + rank * _VOTE_BYTES)
            sums[_X1] = sums[_Y1] = sums[_X2] = sums[_Y2] = 0
            sums[_WEIGHT] = (best_score & 0x7FFFFF | 0x800000) >> 12
        else:
            break
        rank += 1
        kept_class, class_mask = class_ids[kept], options[_CLASS_MASK]
        box = ptr32(boxes + (kept << 4))
        x1, y1 = box[_X1], box[_Y1]
        x2, y2 = box[_X2], box[_Y2]
        w, h = ((x2 - x1) >> 10) * margin, ((y2 - y1) >> 10) * margin
        left, top = x1 + w, y1 + h
        right, bottom = x2 - w, y2 - h
        w, h = (x2 - x1) >> 6, (y2 - y1) >> 6
        area = (h >> 10) * w + (((h & 1023) * w) >> 10)
    candidates.kept_count = rank
    return None


@micropython.viper
def _fill_bins(box: ptr32, bin: ptr32, visible: ptr32, links: ptr16, index: int, end: int) -> int:
    """Link the candidates from `index` to `end` into the bins of a square grid.

    Returns the bin count. `box` and `bin` arrive as the first of each. Boxes that are empty, or
    outside the visible box with which a mapping starts, are left out. A kept box costs one test for
    each bin, and one for each box in the bins that it overlaps, so the grid's side grows with the
    cube root of the count.
    """
    boxes, bins = uint(box), uint(bin)
    grid_bits = 0
    while (end - index) >> (3 * grid_bits) >= 24 and 4 - grid_bits:
        grid_bits += 1
    position = bin_count = 1 << (grid_bits + grid_bits)
    while position:
        position -= 1
        bin = ptr32(bins + position * _BIN_BYTES)
        bin[_X1] = bin[_Y1] = 1 << 28
        bin[_X2] = bin[_Y2] = bin[_BEST_SCORE] = -1 << 28
        bin[_HEAD] = _END
    shift, last = 25 - grid_bits, (1 << grid_bits) - 1
    while end - index:
        box = ptr32(boxes + (index << 4))
        if ((box[_X1] - box[_X2]) & (box[_Y1] - box[_Y2])
                & (visible[_X1] - box[_X2]) & (visible[_Y1] - box[_Y2])
                & (box[_X1] - visible[_X2]) & (box[_Y1] - visible[_Y2])) >> 31:
            row = ((box[_Y1] + box[_Y2]) >> shift) & last
            position = (((box[_X1] + box[_X2]) >> shift) & last) + (row << grid_bits)
            bin = ptr32(bins + position * _BIN_BYTES)
            links[index] = bin[_HEAD]
            bin[_HEAD] = index
            if (box[_X1] - bin[_X1]) >> 31:
                bin[_X1] = box[_X1]
            if (box[_Y1] - bin[_Y1]) >> 31:
                bin[_Y1] = box[_Y1]
            if (bin[_X2] - box[_X2]) >> 31:
                bin[_X2] = box[_X2]
            if (bin[_Y2] - box[_Y2]) >> 31:
                bin[_Y2] = box[_Y2]
        index += 1
    return bin_count
# fmt: on
