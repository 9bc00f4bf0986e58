"""The pairs of reports here are model-labelled."""

from functools import reduce
from itertools import permutations

import pytest

from controller.domain.finding import Finding
from controller.domain.proof import Proof
from controller.reviewer.aggregate import aggregated

QUERY = 'rows = db.execute(f"SELECT * FROM users WHERE name = {name} LIMIT {limit - 1}")'


def report(skill, words, confidence=0.7, line=10, **fields):
    title, _, rationale = words.partition(". ")
    given = {
        "severity": "major",
        "category": "correctness",
        "quote": QUERY,
        "path": "a.py",
    } | fields
    place = {"start_line": line, "line": line, "commit": "c", "in_diff": True}
    voted = {"confidence": confidence, "votes": {skill: confidence}}
    return Finding(title=title, rationale=rationale, **given, **place, **voted).identified()


def merge(*reports):
    return reduce(aggregated, reports, ())


FAULTS = [
    [
        "SQL injection through name. A caller's input is interpolated into the query unescaped.",
        "Unescaped input allows SQL injection. An attacker controls `name` and can read any row.",
        "The query interpolates user input. Pass `name` as a parameter, or a quote breaks the SQL.",
    ],
    [
        "Off by one in the limit. `limit - 1` returns one row fewer than the caller asked for.",
        "One row too few is returned. Subtracting from `limit` drops the last result of each page.",
    ],
    [
        "SELECT * fetches the password hash. Every column of users is loaded and later serialised.",
        "All columns are loaded, including password hashes. Name the columns that are needed.",
    ],
]


def test_one_fault_is_merged_and_different_faults_on_one_line_are_kept_apart():
    reports = [report(f"skill{n}", words) for fault in FAULTS for n, words in enumerate(fault)]
    for order in (reports, reports[::-1], reports[::2] + reports[1::2]):
        assert sorted(len(finding.skills) for finding in merge(*order)) == [2, 2, 3]


def test_agreement_raises_confidence_by_noisy_or_in_any_order():
    reports = [
        report("a", FAULTS[0][0], 0.7),
        report("b", FAULTS[0][1], 0.6),
        report("a", FAULTS[0][0], 0.5),
    ]
    assert {merge(*order)[0].confidence for order in permutations(reports)} == {0.88}


def test_a_skill_that_repeats_itself_is_one_witness():
    [finding] = merge(*(report("a", words, 0.7) for words in FAULTS[0]))
    assert finding.confidence == 0.7


def test_a_merge_keeps_the_graver_severity_and_never_loses_the_security_category():
    grave = report("a", FAULTS[0][0], severity="critical")
    [finding] = merge(report("b", FAULTS[0][1], 0.9, category="security"), grave)
    assert (finding.severity, finding.category, finding.title) == (
        "critical",
        "security",
        grave.title,
    )


@pytest.mark.parametrize(
    ("other", "count"),
    [({"line": 11}, 1), ({"line": 11, "skill": "a"}, 2), ({"line": 40}, 2), ({"path": "b.py"}, 2)],
)
def test_the_same_words_elsewhere_are_another_fault(other, count):
    second = report(**{"skill": "b", "words": FAULTS[1][0]} | other)
    assert len(merge(report("a", FAULTS[1][0]), second)) == count


MEAN = "return total(prices) / len(prices)"
# In each language: one fault, the same in other words, and another fault on that line.
TOLD = {
    "English": (
        "An empty cart divides by zero. With no prices, `mean` raises ZeroDivisionError.",
        "Division by zero for an empty list. The length is 0 when the cart is empty.",
        "A None price raises TypeError. With a None in prices, `mean` raises TypeError.",
    ),
    "Japanese": (
        "空のリストでゼロ除算が発生します. 要素がない場合、例外が発生する可能性があります。",
        "リストが空だとゼロ除算になる. 空のカートを渡すと分母が0になるため、事前の確認が必要です。",
        "浮動小数点の丸め誤差が発生します. 金額が大きい場合、合計がずれる可能性があります。",
    ),
    "Chinese": (
        "空列表会导致除零错误. 如果列表为空，长度为零，程序会抛出异常。",
        "列表为空时发生除零. 购物车没有商品时分母为零，需要先检查空列表。",
        "浮点数会导致舍入错误. 如果金额很大，计算结果会不准确。",
    ),
    "Korean": (
        "빈 목록에서 0으로 나눕니다. 목록이 비어 있으면 길이가 0이므로 예외가 발생합니다.",
        "빈 목록이면 나눗셈 예외가 발생합니다. 목록의 길이를 먼저 확인해야 합니다.",
        "부동소수점 반올림 오류가 발생합니다. 금액이 큰 경우 합계가 달라집니다.",
    ),
    "Thai": (
        "หารด้วยศูนย์เมื่อรายการว่าง. ความยาวเป็นศูนย์จึงเกิดข้อยกเว้น",
        "รายการว่างทำให้หารด้วยศูนย์. ควรตรวจสอบก่อนคำนวณ",
        "ทศนิยมถูกปัดเศษผิด. ยอดเงินจะคลาดเคลื่อน",
    ),
    "Hindi": (
        "खाली सूची में शून्य से भाग. सूची खाली होने पर लंबाई शून्य होती है।",
        "सूची खाली हो तो शून्य से विभाजन. पहले लंबाई जाँचें।",
        "दशमलव राशि गलत बनती है. बड़ी कीमतों का योग बदल जाता है।",
    ),
    "German": (
        "Division durch Null bei leerer Liste. Wenn die Liste leer ist, wird ein Fehler geworfen.",
        "Eine leere Liste führt zur Division durch Null. Die Länge wird nicht geprüft.",
        "Der Betrag wird falsch gerundet. Wenn die Summe groß ist, wird ein Cent verloren.",
    ),
}


@pytest.mark.parametrize("language", TOLD)
def test_in_any_language_one_fault_is_one_finding_and_two_are_two(language):
    first, again, another = TOLD[language]

    def count(skill, words):
        return len(merge(report("a", first, quote=MEAN), report(skill, words, quote=MEAN)))

    assert (count("b", again), count("b", another), count("a", another)) == (1, 2, 2)


@pytest.mark.parametrize(
    "pair",
    [
        (
            "The request has no timeout. A slow server makes the worker hang on the response.",
            "The status is not checked. A failing server's response is parsed by the worker.",
        ),
        (
            "Missing null check. The input may be null.",
            "Missing bounds check. The input may be long.",
        ),
        ("ひとつめ. あれ", "ふたつめ. これ"),
    ],
)
def test_one_skills_two_faults_on_a_line_stay_two_though_they_share_words(pair):
    assert len(merge(*(report("a", words) for words in pair))) == 2


@pytest.mark.parametrize(
    ("call", "words", "count"),
    [("show(mean(cart))", 1, 1), ("show(mean(cart))", 2, 2), ("show(median(cart))", 1, 2)],
)
def test_a_fault_at_a_call_and_at_its_definition_is_one(call, words, count):
    told = TOLD["English"]
    inside = report("a", told[0], quote=MEAN, function="mean", severity="critical")
    caller = report("b", told[words], quote=call, path="b.py", function="page")
    findings = merge(inside.changed(in_diff=False), caller)
    assert len(findings) == count
    if count == 1:
        assert (findings[0].place, findings[0].severity) == ("b.py:10", "critical")
        assert findings[0].rationale.endswith(f"Also reported at `a.py:10` as: {inside.title}")


def test_the_same_slip_at_two_calls_of_one_function_is_two_faults():
    one, other = (report(it, FAULTS[0][0], path=f"{it}.py", function=it) for it in "ab")
    assert len(merge(one, other)) == 2


def test_a_merge_keeps_the_other_title_unless_it_says_nothing_new():
    first, second = report("a", FAULTS[1][0], 0.9), report("b", FAULTS[1][1])
    assert merge(first, second, second)[0].rationale == (
        f"{first.rationale}\n\nAlso reported as: {second.title}"
    )
    assert merge(first, report("b", FAULTS[1][0]))[0].rationale == first.rationale


def proof(status, **fields):
    return Proof(status=status, test_path="a_test.py", test=status, **fields)


@pytest.mark.parametrize(
    ("stronger", "weaker"),
    [
        (proof("reproduced"), proof("demonstrated")),
        (proof("demonstrated"), proof("passes")),
        (proof("inconclusive", doubt="fails-before"), proof("passes")),
        (proof("passes"), proof("inconclusive", doubt="not-loaded")),
        (proof("passes"), None),
    ],
)
def test_twins_keep_the_strongest_proof(stronger, weaker):
    twins = report("a", FAULTS[0][0], proof=stronger), report("b", FAULTS[0][1], 1, proof=weaker)
    for order in permutations(twins):
        assert [it.proof for it in merge(*order)] == [stronger]


@pytest.mark.parametrize(
    ("status", "kept"), [("reproduced", ("untried", None)), ("demonstrated", ("tried", True))]
)
def test_a_proof_never_vouches_for_another_reports_suggestion(status, kept):
    tested = report(
        "a", FAULTS[0][0], suggestion="tried", proof=proof(status, suggestion_passes=True)
    )
    graver = report("b", FAULTS[0][1], suggestion="untried", severity="critical")
    for order in permutations((tested, graver)):
        [merged] = merge(*order)
        assert (merged.suggestion, merged.proof.suggestion_passes) == kept
