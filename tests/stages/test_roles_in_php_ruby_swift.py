"""Test selection and dead_code go by a symbol's role."""

import pytest

from tests.stages.inprocess import resolve

CASES = {
    "CartTest.php": (
        """<?php class CartTest extends TestCase {
            function __construct() {}
            function __toString() {}
            function testTotal() {}
            /** @test */
            function sums() {}
            #[Test]
            function empties() {}
            function helper() {}
        }""",
        {"__construct": "constructor", "__toString": "implicit", "helper": None}
        | dict.fromkeys(["testTotal", "sums", "empties"], "test"),
    ),
    "cart_test.rb": (
        """class CartTest < Minitest::Test
          def initialize; end
          def test_total; end
          test "sums up" do end
          def helper; end
        end
        class Cart
          def test_drive; end
          def ==(other); end
        end
        RSpec.describe Cart do
          it("is free") { }
        end""",
        {"initialize": "constructor", "==": "implicit", "helper": None, "test_drive": None}
        | dict.fromkeys(["test_total", "sums up", "is free"], "test"),
    ),
    "CartTests.swift": (
        """class CartTests: XCTestCase {
            init() {}
            deinit {}
            func testTotal() {}
            func testWith(value: Int) {}
        }
        class Car: Vehicle {
            func testDrive() {}
        }
        @Test func sums() {}
        """,
        {"init": "constructor", "deinit": "implicit", "testWith": None, "testDrive": None}
        | dict.fromkeys(["testTotal", "sums"], "test"),
    ),
}


@pytest.mark.parametrize("path", CASES)
def test_roles(path):
    text, wanted = CASES[path]
    roles = {symbol["name"]: symbol["role"] for symbol in resolve({path: text})["symbols"].to_pylist()}
    assert {name: roles[name] for name in wanted} == wanted
