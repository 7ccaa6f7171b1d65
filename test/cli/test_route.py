"""`explain --route`: the reference delivery, and tables of legs as people write them."""

import json

import pytest

from rig.model_files import ROOT, example_with
from shap_explainer.shipped import EXAMPLE_MODEL, EXAMPLE_ROUTE

WEATHER = ["speed=1.6", "temperature=4"]
FLAT_AND_EMPTY = [*WEATHER, "load=0", "slope=0"]
TERRAIN = ["--config", ROOT / "config/delivery_robot_terrain.yaml", "load=5", "speed=1"]


@pytest.fixture
def route(cli, tmp_path):
    def run(table, *arguments, encoding="utf-8"):
        (tmp_path / "legs.csv").write_text(table, encoding)
        return cli("explain", "--route", tmp_path / "legs.csv", *arguments)

    return run


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.mark.parametrize(
    ("charge", "available", "safe", "end", "reach", "verdict"),
    [
        (1, 86.5882, 81.5882, 0.220448, 7252.3, 1),
        (0.8, 69.2706, 65.2706, 0.020448, 5801.8, 2),
        (0.75, 64.9412, 61.1912, -0.029552, 5439.2, 3),
    ],
)
def test_explain_gives_the_reference_delivery_its_answer(
    cli, charge, available, safe, end, reach, verdict
):
    status, out, _ = cli(
        "explain", "--route", EXAMPLE_ROUTE, *WEATHER, "--charge", charge, "--json"
    )
    answer = strict_json(out)
    assert (status, answer["verdict"], answer["needed_minutes"]) == (0, verdict, 67.5)
    found = [
        answer[key] for key in ("available_minutes", "safe_minutes", "charge_at_end", "reach_m")
    ]
    assert found == pytest.approx([available, safe, end, reach], rel=3e-5)
    used = {leg["name"]: leg["charge_used"] for leg in answer["legs"]}
    assert used == pytest.approx({"out": 0.488908, "back": 0.290644}, abs=1e-6)
    effects = {item["name"]: item["minutes"] for item in answer["contributions"]}
    expected = {"temperature": -18.9938, "slope": 11.0575, "speed": -9.1117}
    assert effects == pytest.approx(expected | {"waiting": 4.8234, "load": -0.379}, abs=1e-4)


def test_a_worn_battery_gives_more_to_each_leg(cli):
    out = cli("explain", "--route", EXAMPLE_ROUTE, *WEATHER, "--health", "90%", "--json")[1]
    assert strict_json(out)["legs"][0]["charge_after"] == pytest.approx(
        1 - 0.488908 / 0.9, abs=1e-6
    )


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "table",
    [
        "Leg;Distance (km);Wait (s);Load [kg];SLOPE\nout;3,0;300;8,1;5\nback;3;;;-5\n",
        "Route: distance\n\nname\tdistance\twaiting time\tload\tslope\n\tkm\th:mm\tkg\t%\n"
        "out\t3\t0:05\t8.1\t5\n\nback\t3\t\t0\t\n",
        ",#,name,distance_m,wait_minutes,load,slope,driver\n0,1,out,3000,5,8.1,5,A\n1,2,back,3000\n",
        "name,required (h),dwell (min),load,slope\nout,31m 15s,5m,8.1,5\nback,0:31:15,0,0,0\n",
    ],
)
def test_a_table_gives_the_same_however_it_is_saved(route, table, encoding):
    answer = strict_json(route(table, *FLAT_AND_EMPTY, "--json", encoding=encoding)[1])
    assert [leg["name"] for leg in answer["legs"]] == ["out", "back"]
    assert answer["charge_at_end"] == pytest.approx(0.220448, abs=1e-6)


def test_categories_are_words_and_an_empty_cell_takes_the_missions(route):
    table = "distance (m),Terrain\n600,Gravel\n600,\n"
    legs = strict_json(route(table, *TERRAIN, "terrain=grass", "--json")[1])["legs"]
    assert [leg["predicted_minutes"] for leg in legs] == pytest.approx([95, 96])
    assert "terrain = gravel and others" in route(table, *TERRAIN, "terrain=grass")[1]


@pytest.mark.parametrize(
    ("heading", "cell"),
    [
        *((name, "9") for name in ("laod", "Payload", "Load (lb)", "Grade", "Wartezeit", "")),
        *((name, "9") for name in ("Unloading (min)", "Minutes", "Detour (km)", "Charge (%)")),
        ("Wait at door", "five minutes"),
        ("Slope up", "steep"),
    ],
)
def test_a_column_that_may_count_is_never_passed_over(route, heading, cell):
    table = f"name,distance (m),{heading}\n" + "a,1,\n" * 150 + f"b,1,{cell}\n"
    status, out, errors = route(table, *FLAT_AND_EMPTY)
    assert (status, out) == (2, "") and f"--ignore '{heading}'" in errors
    assert route(table, *FLAT_AND_EMPTY, "--ignore", heading)[0] == 0


def test_nor_is_a_column_of_categories_under_another_heading(route):
    status, _, errors = route("distance (m),Surface\n600,gravel\n", *TERRAIN, "terrain=road")
    assert status == 2 and "'Surface' is not understood" in errors


def test_nor_is_a_distance_that_a_feature_takes(route, tmp_path):
    config = tmp_path / "model.yaml"
    config.write_text(
        "features: [distance]\nmodel: {formula: 99 - distance}\nbackground: {rows: [{distance: 1}]}"
    )
    status, _, errors = route("distance,required (min)\n5,1\n", "--config", config)
    assert status == 2 and "may be the model's feature or each leg's distance_m" in errors


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("b,-1,,1", "row 4, leg 2 (b): distance_m is -1"),
        ("b,5,-2,1", "row 4, leg 2 (b): wait_minutes is -2"),
        ("b,,,1", "row 4, leg 2 (b): it is empty"),
        (",5,,", "row 4, leg 2: missing load"),
        ("b,5,,heavy", "row 4, column 'load': 'heavy' is not a number"),
        ("b,5,,1,1", "row 4: it has 5 cells"),
        ("Total,5,,1", "row 4: 'Total'"),
    ],
)
def test_a_bad_leg_rejects_the_route_and_names_its_row(route, row, cause):
    table = f"name,distance (m),wait (min),load\na,5,,1\n\n{row}\n"
    status, out, _ = route(table, *WEATHER, "slope=0", "--json")
    assert status == 1 and f"legs.csv, {cause}" in strict_json(out)["reason"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("3000,5\n", "no header"),
        ("name,wait (min)\na,5\n", "no column says how long"),
        ("distance\n5\n", "has no unit"),
        ("distance (m),wait (min),pause (s)\n5,5,5\n", "two columns"),
        ("distance (m)\n" + "1\n" * 2001, "limit of 2,000 legs"),
    ],
    ids=range(5),
)
def test_an_unusable_table_says_why(route, table, cause):
    status, _, errors = route(table, *FLAT_AND_EMPTY)
    assert status == 2 and cause in errors


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        *(([f"--{name}", "0"], f"--{name} does not go") for name in ("required", "distance")),
        *(([f"--{name}", "x.csv"], f"--{name} does not go") for name in ("csv", "export", "id")),
        (["--steps"], "--steps does not go"),
        (["wait=5"], "belongs in its row"),
        (["distance=5"], "belongs in its row"),
        (["laod=5"], "did you mean 'load'"),
        (["charge=0.5"], "give it as --charge"),
    ],
)
def test_what_makes_no_sense_with_a_route_is_refused(cli, more, cause):
    status, _, errors = cli("explain", "--route", EXAMPLE_ROUTE, *WEATHER, *more)
    assert status == 2 and cause in errors


def test_a_value_that_no_leg_takes_is_pointed_out(cli):
    errors = cli("explain", "--route", EXAMPLE_ROUTE, *WEATHER, "load=1")[2]
    assert "every leg has its own: load" in errors


def test_a_leg_with_no_minutes_gives_valid_json_and_text(route):
    table, mission = "distance (m),temperature\n5,4\n5,277\n", ["speed=1", "load=0", "slope=0"]
    answer = strict_json(route(table, *mission, "--json")[1])
    assert (answer["verdict"], answer["legs"][1]["charge_used"]) == (3, None)
    assert "Warning: leg 2: temperature 277" in route(table, *mission)[1]


def test_check_says_how_paths_and_waits_are_planned(cli, tmp_path):
    out = cli("check", EXAMPLE_MODEL)[1]
    assert "fill slope, and a descent is planned as flat" in out and "400 min standing" in out
    out = cli("check", example_with(tmp_path, "slope: slope\n  idle_minutes: 400", ""))[1]
    assert "need planning.slope" in out and "without planning.idle_minutes" in out


@pytest.mark.parametrize("heading", ["distance_m", "Distance (ft)", "distance"])
def test_a_cell_may_have_its_own_unit(cli, tmp_path, heading):
    def explained(*rows):
        path = tmp_path / "legs.csv"
        path.write_text("\n".join(rows), "utf-8")
        return cli("explain", "--route", path, "speed=1.6 m/s", "temperature=4°C")

    plain = explained("distance_m;wait_minutes;load;slope", "3000;5;8.1;5", "2500;;0;-5")
    header = f"{heading};wait_minutes;load;slope"
    assert plain[0] == 0
    assert explained(header, "3000 m;5 min;8,1 kg;5%", "2,5km;;0;-5 %") == plain
    assert "'8 lb' is not a number in 'kg'" in str(explained(header, "3000 m;5;8 lb;5"))
    assert "'1.500' could be" in str(explained(header, "1.500 m;5;8,1 kg;5"))
    assert ("'2' has no unit" in str(explained(header, "3 km;;0;0", "2;;0;0"))) == heading.isalpha()


def test_a_need_on_the_command_line_may_have_its_unit(cli):
    mission = "explain", "load=8", "speed=1.6", "temperature=4", "slope=5"
    plain = cli(*mission, "--distance=3000", "--required=30")
    assert plain[0] == 0 and cli(*mission, "--distance=3 km", "--required=0.5h") == plain
