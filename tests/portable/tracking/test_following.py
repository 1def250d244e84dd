"""`Follower`."""

from ml.following import Follower
from ml.tracking import Tracker
from scenes import FRAME_SECONDS, PERSON_WIDTH, make_person

TARGET, BYSTANDER = make_person(100, score=0.7), make_person(400, score=0.9)
THREE_PEOPLE = [make_person(x, score=score) for x, score in ((100, 0.5), (300, 0.9), (500, 0.6))]


def follow_frames(follower, frames):
    """Return the x of the target's centre in each frame, or None where there is no target."""
    targets = [follower.update(follower.tracker.update([frame], FRAME_SECONDS)) for frame in frames]
    return [target.rect[0] + PERSON_WIDTH // 2 if target else None for target in targets]


def create_follower_with_target():
    follower = Follower(Tracker(coast=0))
    assert follow_frames(follower, [[TARGET]] * 2) == [None, 100]
    return follower


def test_target_is_kept_when_a_higher_score_appears():
    assert follow_frames(create_follower_with_target(), [[BYSTANDER, TARGET]] * 3) == [100] * 3


def test_hidden_target_gives_none_until_it_is_detected_again():
    frames = [[BYSTANDER]] * 10 + [[BYSTANDER, TARGET]]
    assert follow_frames(create_follower_with_target(), frames) == [None] * 10 + [100]


def test_new_target_is_selected_when_the_track_expires():
    positions = follow_frames(create_follower_with_target(), [[BYSTANDER]] * 22)
    assert positions == [None] * 20 + [400] * 2


def test_id_is_none_when_no_track_remains():
    follower = create_follower_with_target()
    assert follow_frames(follower, [[]] * 25)[-1] is None
    assert follower.id is None


def test_default_key_selects_the_highest_score():
    assert follow_frames(Follower(Tracker()), [THREE_PEOPLE] * 2)[-1] == 300


def test_key_selects_the_target():
    follower = Follower(Tracker(), key=lambda track: track.rect[0])
    assert follow_frames(follower, [THREE_PEOPLE] * 2)[-1] == 500


def test_assigned_id_selects_the_target():
    follower = Follower(Tracker())
    follow_frames(follower, [THREE_PEOPLE] * 2)
    follower.id = 1
    assert follow_frames(follower, [THREE_PEOPLE]) == [100]
