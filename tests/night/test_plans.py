from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from automem_dagster.reasoner.local.plans import Plan, outcome, plans_in, same_plan, voices_concern

SAID_AT = datetime(2025, 6, 11, 9, tzinfo=UTC)  # a Wednesday


@pytest.mark.parametrize(
    ("memory", "line", "due"),
    [
        ("I need to book the flight to Oslo soon.", "Book the flight to Oslo", None),
        ("Oh, and I really have to return the ladder by Friday!", "Return the ladder", "06-13"),
        ("I've got to descale the kettle, it's filthy.", "Descale the kettle", None),
        ("I'm going to repaint the hallway.", "Repaint the hallway", None),
        ("Tomorrow I'll sand the door.", "Sand the door", "06-12"),
        ("We're planning on replacing the fence next month.", "Replace the fence", "07-31"),
        ("I must remember to water the ferns tonight.", "Water the ferns", "06-11"),
        ("I still haven't renewed the parking permit.", "Renew the parking permit", None),
        ("I've been meaning to oil the gate.", "Oil the gate", None),
        ("Could you remind me to ring the vet on Monday?", "Ring the vet", "06-16"),
        ("Don't forget to defrost the freezer.", "Defrost the freezer", None),
        ("Add 'sharpen the shears' to my to-do list.", "Sharpen the shears", None),
        ("I need to buy flour, yeast and salt.", "Buy flour, yeast and salt", None),
        ("I need to check if the shop is open.", "Check if the shop is open", None),
        ("I need to send the weekly report.", "Send the weekly report", None),
        ("I want to finish the slides by Friday.", "Finish the slides", "06-13"),
        ("The car needs to be serviced by Friday.", "Service the car", "06-13"),
        ("I have to be at the harbour tomorrow.", "Be at the harbour", "06-12"),
        ("Remind me tomorrow to call Sam.", "Call Sam", "06-12"),
        ("Remind me about the recital on Friday.", "The recital", "06-13"),
        ("Jack needs to renew his licence.", "Jack: renew his licence", None),
        ("Buy stamps", "Buy stamps", None),
        ("Call the plumber tomorrow.", "Call the plumber", "06-12"),
        ("TODO: rotate the signing key", "Rotate the signing key", None),
        ("Parser merged. Next step: benchmark the lexer.", "Benchmark the lexer", None),
        ("Still need to rebase the auth branch.", "Rebase the auth branch", None),
        ("Follow up with Imran about the quote.", "Follow up with Imran about the quote", None),
        ("The user wants a report. The user needs to upload the figures.", "Upload the figures", None),
        ("Dana plans to renew the passport.", "Dana: renew the passport", None),
        ("Dana will draft the budget by June 20th.", "Dana: draft the budget", "06-20"),
        ("Ines: I need to find a new cello teacher.", "Ines: find a new cello teacher", None),
        ("I have a hearing test on the 19th.", "A hearing test", "06-19"),
        ("My driving lesson has been moved to Saturday.", "My driving lesson", "06-14"),
        ("The tax return is due on July 31.", "The tax return", "07-31"),
        ("Dentist appointment on Friday at 3pm", "Dentist appointment", "06-13"),
        ("I'm flying to Oslo on Sunday.", "Fly to Oslo", "06-15"),
        ("I'm going to Lisbon next week.", "Go to Lisbon", "06-22"),
    ],
)
def test_a_stated_plan_becomes_a_to_do_line(memory: str, line: str, due: str | None) -> None:
    assert plans_in(memory, SAID_AT) == [Plan(line, date.fromisoformat(f"2025-{due}") if due else None)]


@pytest.mark.parametrize(
    "memory",
    [
        "I need to call the vet and pay the rent.",
        "I need to call the vet. I also have to pay the rent. I really need to call the vet!",
        "Next steps:\n- call the vet\n- pay the rent\nThe rest can wait.",
        "TODO:\n1. Call the vet\n2. Pay the rent",
        "- [ ] call the vet\n- [x] feed the cat\n- [ ] pay the rent",
    ],
)
def test_each_task_of_a_memory_is_found_once(memory: str) -> None:
    assert [plan.text for plan in plans_in(memory, SAID_AT)] == ["Call the vet", "Pay the rent"]


@pytest.mark.parametrize(
    "memory",
    [
        "Handlers must validate input.",
        "Parser needs to handle empty files.",
        "Tokens must be hashed before storage.",
        "I want to buy a boat.",
        "Postgres must use the UTC zone.",
        "Always run the tests before pushing.",
        "Remember to always close the cursor.",
        "Reminder: never deploy on a Friday.",
        "Call close() after reading.",
        "I need to stretch every morning.",
        "I'm going to cycle 50 km a week.",
        "I'd love to see the northern lights.",
        "I wish I didn't have to clean the oven.",
        "Do I need to renew the permit?",
        "If the boiler fails again, I need to call the landlord.",
        "I'll paint the shed on Sunday if it stays dry.",
        "Maybe I should sell the car.",
        "I don't need to book a hotel.",
        "I don't think I need to book a hotel.",
        "I'm not going to renew the lease.",
        "I was going to wash the car.",
        "I had to call the bank yesterday.",
        "I had a hearing test on Monday.",
        "I have a cold today.",
        "These are the tools I need to build the shelf.",
        "Prices will hit a record next month.",
        "I always need to check the oven.",
        "You need to see this film.",
        "It's going to rain tomorrow.",
        "I'm gonna keep trying, and I'll make it happen!",
        "I have to admit the sequel was better.",
        "I need to change the title. Please make it shorter.",
        "I need you to rewrite this paragraph.",
        "Add Priya to the guest list.",
        "I'm going to take 'oil the gate' off my list.",
    ],
)
def test_rules_wishes_and_musings_are_not_plans(memory: str) -> None:
    assert plans_in(memory, SAID_AT) == []


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("Book the flight to Oslo", "Book my Oslo flight", True),
        ("Call the vet", "Phone the vet about the rash", True),
        ("Set up the printer", "Setup printer", True),
        ("A hearing test", "My hearing test", True),
        ("Book the flight to Oslo", "Book the flight to Rome", False),
        ("Pay the gas bill", "Pay the water bill", False),
        ("Inspect pump 14", "Inspect pump 15", False),
        ("Buy milk", "Buy milk and eggs", False),
        ("Wash the car", "Sell the car", False),
        ("Buy a car", "Buy car insurance", False),
        ("Dana: renew the passport", "Renew the passport", False),
    ],
)
def test_a_task_said_again_is_the_same_plan(a: str, b: str, same: bool) -> None:
    assert same_plan(a, b) is same_plan(b, a) is same


@pytest.mark.parametrize(
    ("plan", "later"),
    [
        ("Book the flight to Oslo", "Finally booked my Oslo flight."),
        ("Book the flight to Oslo", "The flight is booked!"),
        ("Book the flight to Oslo", "I got around to booking the flight, but I still need a hotel."),
        ("Call the vet", "I rang the vet this morning."),
        ("Call the vet", "Fed the cat and called the vet."),
        ("Call the vet", "Called the vet about her limp."),
        ("Buy eggs", "Bought milk, eggs and bread."),
        ("Pay the rent", "Rent paid."),
        ("Get my eyes tested", "Had my eyes tested today."),
        ("Fix the brakes", "Got the brakes repaired."),
        ("Set up the printer", "I've set up the printer."),
        ("Rebase the auth branch", "Rebased the auth branch onto main."),
        ("File the tax return", "Tax return: done"),
        ("Pay the gas bill", "I took care of the gas bill."),
        ("Oil the gate", "Take 'oil the gate' off my list. I already did it."),
        ("Oil the gate", "I needed to oil the gate. Did it this morning."),
        ("Cancel the gym membership", "I cancelled the gym membership."),
        ("Finish the schema migration", "Migrated the schema."),
        ("Exercise for 20 minutes", "I exercised today."),
        ("A hearing test", "Went to the hearing test."),
        ("Dentist appointment", "I had my dentist appointment."),
        ("Dana: renew the passport", "Dana renewed her passport."),
        ("Dana: renew the passport", "Dana: I've renewed my passport!"),
    ],
)
def test_a_later_memory_shows_a_plan_done(plan: str, later: str) -> None:
    assert outcome(plan, later) == "done"


@pytest.mark.parametrize(
    ("plan", "later"),
    [
        ("Renew the lease", "I've decided not to renew the lease."),
        ("Renew the lease", "We're not going to renew the lease after all."),
        ("Renew the lease", "I was going to renew the lease, but decided against it."),
        ("Book a hotel", "I don't need to book a hotel any more."),
        ("Oil the gate", "Can you remove 'oil the gate' from my to-do list?"),
        ("A hearing test", "The hearing test was cancelled."),
        ("My driving lesson", "I can't make it to the driving lesson."),
    ],
)
def test_a_later_memory_shows_a_plan_dropped(plan: str, later: str) -> None:
    assert outcome(plan, later) == "dropped"


@pytest.mark.parametrize(
    "later",
    [
        "I still haven't booked the flight to Oslo.",
        "I need to book the flight to Oslo.",
        "I need to get the flight booked.",
        "I didn't book the flight.",
        "I had planned to book the flight.",
        "I had not booked the flight.",
        "I might cancel the flight.",
        "I forgot to book the flight.",
        "I tried to book the flight, but the site was down.",
        "I almost booked the flight.",
        "I should have booked the flight.",
        "I haven't finished booking the flight.",
        "The flight isn't booked yet.",
        "The flight to Oslo is fully booked.",
        "Once I've booked the flight I can relax.",
        "Have I booked the flight?",
        "I booked the flight to Rome.",
        "I booked the hotel in Oslo.",
        "I compared flights to Oslo.",
        "I read a book on the flight.",
        "I booked a flight to Oslo last year.",
        "Dana booked her flight to Oslo.",
        "My sister booked her flight to Oslo.",
        "Don't remove 'book the flight' from my list.",
        "Don't forget about the flight to Oslo.",
    ],
)
def test_a_plan_stays_open_until_it_is_settled(later: str) -> None:
    assert outcome("Book the flight to Oslo", later) is None


@pytest.mark.parametrize(
    ("plan", "later"),
    [
        ("Send the report", "I finished the report."),
        ("A hearing test", "I rescheduled the hearing test."),
        ("Buy milk and eggs", "Bought milk."),
        ("Call Mum", "Mum called."),
        ("Wash the car", "I don't need the car."),
        ("Dana: renew the passport", "I renewed my passport."),
        ("Dana: renew the passport", "Imran renewed his passport."),
        ("Dana: renew the passport", "Imran: I renewed my passport."),
    ],
)
def test_another_step_or_another_person_closes_nothing(plan: str, later: str) -> None:
    assert outcome(plan, later) is None


@pytest.mark.parametrize(
    ("memory", "concerned"),
    [
        ("I'm worried about the damp in the cellar.", True),
        ("I can't stop worrying about the mortgage.", True),
        ("The nightly export keeps timing out.", True),
        ("My knee hurts again.", True),
        ("The login test is still flaky.", True),
        ("Another migraine this afternoon.", True),
        ("I'm not worried about the exam.", False),
        ("I used to be anxious about flying.", False),
        ("Don't worry, it's fine.", False),
        ("Are you nervous about the move?", False),
        ("The export failed again, but I fixed it for good.", False),
        ("Retry if the upload fails again.", False),
        ("She stressed the need for tests.", False),
        ("Had the soup again.", False),
    ],
)
def test_only_a_present_worry_is_a_concern(memory: str, concerned: bool) -> None:
    assert voices_concern(memory) is concerned


WORDS = "I need to TODO: and , . ' \" - add my list done off it tomorrow have a booked not Dana: \n 1."


@settings(deadline=None)
@given(st.lists(st.sampled_from(WORDS.split(" ")), max_size=10).map(" ".join) | st.text())
def test_no_text_raises(text: str) -> None:
    assert all(plan.text for plan in plans_in(text, SAID_AT))
    outcome(text, text)
    voices_concern(text)
