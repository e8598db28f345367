import numpy as np
import pytest
from scipy import stats

from twinlens.reference.streams import philox, stage_uniforms, uniform
from twinlens.scene.records import PathIds
from twinlens.scene.slots import SLOTS_PER_STAGE, BounceSlot, CameraSlot, EmissionSlot, PathKind

# Counter, key and result: the known answers published with Random123.
KNOWN_ANSWERS = [
    ([0] * 4, [0] * 2, [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]),
    ([0xFFFFFFFF] * 4, [0xFFFFFFFF] * 2, [0x408F276D, 0x41C83B0E, 0xA20BC7C6, 0x6D5451FD]),
    (
        [0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344],
        [0xA4093822, 0x299F31D0],
        [0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1],
    ),
]


@pytest.mark.parametrize(("counter", "key", "answer"), KNOWN_ANSWERS)
def test_reference_philox_gives_the_published_answers(counter, key, answer):
    assert philox(tuple(counter), key[0] | key[1] << 32).tolist() == answer


def test_device_philox_gives_the_published_answers(run_in_kernel, device_of_each_width):
    body = """
        const Block counter = {as_Uint(in(0)), as_Uint(in(1)), as_Uint(in(2)), as_Uint(in(3))};
        const Uints k0 = {as_Uint(in(4))}, k1 = {as_Uint(in(5))};
        const Block words = philox(counter, k0.lane[0], k1.lane[0]);
        out(0) = as_Float(words.w0); out(1) = as_Float(words.w1);
        out(2) = as_Float(words.w2); out(3) = as_Float(words.w3);
    """
    inputs = np.repeat([counter + key for counter, key, _ in KNOWN_ANSWERS], 16, axis=0)
    words = run_in_kernel(body, inputs.T.astype(np.uint32), 4, tracer=device_of_each_width)
    expected = np.repeat([answer for *_, answer in KNOWN_ANSWERS], 16, axis=0)
    assert np.array_equal(words.view(np.uint32).T, expected)


def test_the_largest_word_gives_less_than_one_on_both_sides(run_in_kernel):
    words = np.resize(np.array([0xFFFFFFFF, 0, 0xFF, 0x100], np.uint32), (1, 16))
    expected = np.resize([1 - 2.0**-24, 0, 0, 2.0**-24], (1, 16))
    assert np.array_equal(uniform(words), expected)
    assert np.array_equal(run_in_kernel("out(0) = uniform_of(as_Uint(in(0)));", words, 1), expected)


@pytest.mark.parametrize("slots", [CameraSlot, EmissionSlot, BounceSlot])
def test_every_decision_owns_a_slot(slots):
    assert len(slots) == len(slots.__members__)  # An enum folds equal values into one.
    assert max(slots) < SLOTS_PER_STAGE


def test_slots_stages_samples_and_seeds_are_uniform_and_unrelated():
    pixels = np.arange(2**14)
    rows = np.concatenate(
        [
            stage_uniforms(
                seed, PathKind.CAMERA, PathIds(pixels, np.full_like(pixels, sample)), stage
            )
            for seed, sample, stage in [(0, 0, 0), (0, 0, 1), (0, 1, 0), (1, 0, 0), (2**32, 0, 0)]
        ]
    )
    assert stats.chisquare(np.histogram(rows, 256, (0, 1))[0]).pvalue > 1e-4
    correlation = np.corrcoef(rows) - np.eye(len(rows))
    assert abs(correlation).max() < 5.5 / np.sqrt(len(pixels))  # 780 pairs, 4e-8 each.


def test_the_streams_and_the_slot_table_stay_as_released(data_regression):
    ids = PathIds(pixel=np.array([0, 12345]), sample=np.array([0, 2**31 - 2]))
    numbers = {
        f"seed {seed}, stage {stage}": (stage_uniforms(seed, PathKind.CAMERA, ids, stage).T * 2**24)
        .astype(int)
        .tolist()
        for seed in (0, 2**40 + 7)
        for stage in (0, 3)
    }
    slots = {slot.name: slot.value for slot in (*CameraSlot, *EmissionSlot, *BounceSlot, *PathKind)}
    data_regression.check({"numbers": numbers, "slots": slots})
