from collections import Counter
from itertools import zip_longest

import numpy as np
import pytest
from game.support import SHORT_SCHEDULE, slots_by_item
from hypothesis import given
from hypothesis import strategies as st

from memorability.errors import InputError
from memorability.game.design import Dealer, Design, Stimulus
from memorability.game.schedule import (
    FIXED_ROLES,
    TARGET_ROLES,
    choose_schedule,
    item_roles,
    load_schedule,
    make_schedule,
)
from memorability.study.trials import Slot, read_schedule

# The paper's Table 1: items, shortest and longest interval.
TABLE_1 = {
    "vigilance": (21, 5, 10),
    "short": (88, 10, 49),
    "medium": (41, 61, 131),
    "long": (20, 155, 276),
}


def intervals(schedule, role):
    items = slots_by_item(schedule).values()
    return [slots[1].slot - slots[0].slot for slots in items if slots[0].role == role]


def test_235_or_more_clips_get_the_papers_schedule(root):
    played = read_schedule(root / "data/ytmm/schedule.csv")
    assert choose_schedule([None] * 235) == choose_schedule([None] * 1000) == played
    for role, row in TABLE_1.items():
        found = intervals(played, role)
        assert (len(found), min(found), max(found)) == row


@given(st.integers(8, 60) | st.integers(8, 600), st.integers(0, 1000))
def test_a_generated_schedule_has_the_papers_structure(items, seed):
    schedule = make_schedule(items, seed=seed)
    assert [slot.slot for slot in schedule] == list(range(len(schedule)))
    assert list(slots_by_item(schedule)) == list(range(items))
    for slots in slots_by_item(schedule).values():
        assert [slot.role for slot in slots] in (["filler"], *([role] * 2 for role in TABLE_1))
        assert slots[0].role not in ("vigilance", "short") or slots[0].stage == slots[1].stage
    previous_longest = 2
    for role, (count, shortest, longest) in TABLE_1.items():
        found = intervals(schedule, role)
        assert abs(len(found) - count * items / 235) <= 0.5
        assert previous_longest <= min(found) <= max(found) <= longest
        assert items < 235 or min(found) >= shortest
        previous_longest = max(found)
    stages = [slot.stage for slot in schedule]
    lengths = Counter(stages).values()
    assert stages == sorted(stages)
    assert min(lengths) + 1 >= max(lengths) <= 135
    assert stages[-1] == 3 or not 36 <= items < 235
    assert schedule == make_schedule(items, seed=seed)


@pytest.mark.parametrize(
    ("clips", "items", "message"),
    [(7, None, "needs 8 to 2000"), (3000, 2001, "needs 8 to 2000"), (20, 30, "only 20 clips")],
)
def test_impossible_sizes_are_refused(clips, items, message):
    with pytest.raises(InputError, match=message):
        choose_schedule([None] * clips, items=items)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("5,2,1,short", "5,2,1,long", "item 1 is short in slot 1, long in slot 5"),
        ("4,2,3,filler", "4,2,2,filler", "item 2 is filler in slot 3, filler in slot 4"),
        ("4,2,3", "4,1,3", "slot 4 is in stage 1"),
        ("0,1,0", "0,0,0", "slot 0 is in stage 0"),
        ("vigilance", "short", "needs a vigilance item"),
    ],
)
def test_an_unplayable_schedule_file_is_refused(tmp_path, old, new, message):
    (tmp_path / "own.csv").write_text(SHORT_SCHEDULE.replace(old, new))
    with pytest.raises(InputError, match=f"own.csv: .*{message}"):
        load_schedule(tmp_path / "own.csv")


def test_a_schedule_file_may_number_its_items_freely(tmp_path):
    (tmp_path / "own.csv").write_text(SHORT_SCHEDULE.replace(",0,vig", ",70,vig"))
    assert [slot.item for slot in load_schedule(tmp_path / "own.csv")] == [0, 1, 0, 2, 3, 1]


def dealer_of(roles, fixed, strata=()):
    clips = [
        Stimulus(clip_id="", file="", peak=1, fixed_role=role, stratum=stratum)
        for role, stratum in zip_longest(fixed, strata)
    ]
    schedule = [Slot(item, 1, item, role) for item, role in enumerate(roles)]
    return Dealer(Design(clips=clips, schedule=schedule, gap_s=0, break_s=0, seed=0))


def deal_many(roles, n_clips, participants):
    dealer, rng, deals = dealer_of(roles, [None] * n_clips), np.random.default_rng(0), []
    for _ in range(participants):
        deals.append(dealer.deal(rng))
        dealer.count(deals[-1])
    return np.array(deals)


@given(st.integers(8, 80), st.integers(0, 100), st.integers(1, 40))
def test_every_clip_is_a_target_equally_often(items, spare_clips, participants):
    roles = item_roles(make_schedule(items))
    deals = deal_many(roles, items + spare_clips, participants)
    assert all(len(set(deal)) == items for deal in deals)
    targets = deals[:, np.isin(roles, TARGET_ROLES)].ravel()
    assert np.ptp(np.bincount(targets, minlength=items + spare_clips)) <= 1


def test_deals_differ_and_share_out_each_interval():
    roles = np.array(item_roles(make_schedule(235)))
    deals = deal_many(roles, 235, 200)
    assert len({tuple(deal) for deal in deals}) == 200
    for role in TARGET_ROLES:
        # Plain shuffling leaves the clips about 20 to 40 apart.
        assert np.ptp(np.bincount(deals[:, roles == role].ravel(), minlength=235)) <= 4


@given(st.integers(4, 30), st.integers(0, 30), st.integers(0, 3), st.integers(0, 3))
def test_fixed_roles_shape_the_schedule_and_hold_in_every_deal(targets, free, long, vigilance):
    fixed = ["target"] * targets + ["foil"] * (targets + 2 * long) + [None] * free
    fixed += ["long"] * long + ["vigilance"] * vigilance
    roles = item_roles(make_schedule(len(fixed), fixed=fixed))
    dealer, rng = dealer_of(roles, fixed), np.random.default_rng(0)
    for _ in range(3):
        dealer.count(deal := dealer.deal(rng))
        assert sorted(deal) == list(range(len(fixed)))
        for clip, role in zip(deal, roles, strict=True):
            assert role in FIXED_ROLES.get(fixed[clip], [role])


@given(st.integers(12, 240), st.integers(2, 4))
def test_with_later_sittings_every_target_comes_back_in_one_of_them(items, sittings):
    schedule = make_schedule(items, sittings=sittings)
    pairs = list(slots_by_item(schedule).values())
    assert len(pairs) == items
    stages = {
        role: Counter(tuple(slot.stage for slot in one) for one in pairs if one[0].role == role)
        for role in ("long", "vigilance", "filler")
    }
    assert set(stages["long"]) == {(1, stage) for stage in range(2, sittings + 1)}
    assert np.ptp(list(stages["long"].values())) <= 1
    assert all(first == second for first, second in stages["vigilance"])
    assert stages["filler"][1,] <= stages["filler"].total() / 5


def test_roles_that_cannot_be_played_are_refused():
    with pytest.raises(InputError, match="no clip can be a target"):
        make_schedule(10, fixed=["foil"] * 10)
    with pytest.raises(InputError, match="too few fillers"):
        make_schedule(40, fixed=["long"] * 40)
    with pytest.raises(InputError, match=r"2 items of the role filler, .* only 1"):
        dealer = dealer_of(["short", "filler", "filler"], ["target", "target", None])
        dealer.deal(np.random.default_rng(0))


def test_each_stratum_has_its_share_of_the_targets_in_every_deal():
    roles, strata = np.array(item_roles(make_schedule(19))), np.repeat(["a", "a", "b", "c"], 10)
    dealer, rng, targets = dealer_of(roles, [None] * 40, strata), np.random.default_rng(0), []
    for _ in range(40):
        dealer.count(deal := dealer.deal(rng))
        targets.append(np.array(deal)[np.isin(roles, TARGET_ROLES)])
        assert Counter(strata[targets[-1]]) == {"a": 6, "b": 3, "c": 3}
    assert set(np.bincount(np.ravel(targets))) == {12}
