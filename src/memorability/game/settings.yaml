# The settings of this game. `memorability game serve` reads them when it starts.
format: 1

title: Music memory game
# Whom participants can ask for help, such as a name and an e-mail address.
contact:

# Recruitment. The service is none, prolific or sona.
service: none
open: true
max_participants: 5000
require_id: false

# One code for all. If it is empty, each gets a random code, except those from Prolific.
completion_code:
# Where people go at the end. {id} and {code} are filled in.
return_url:
declined_url:
screened_out_url:

# The headphone check: skip, record or require.
headphones: skip

# Lists of questions, such as:
#   - {id: training, text: "Have you had music lessons?", choices: ["Yes", "No"]}
#   - {id: effort, text: "How hard was the game?", scale: [1, 5], ends: ["Easy", "Hard"]}
#   - {id: remarks, text: "Any remarks?", required: false}
questions_before:
questions_after:

# What is played. These are fixed once somebody has joined.
clips:
test: false
foils:
balance:
own_speed: false
items:
schedule:
gap_s: 3
break_s: 180
seed: 0
# Your own words above the instructions.
instructions:
# Hours until a stage opens, such as {2: 24} for stage 2 on the next day.
delay_hours: {}
# Each participant gets one. It may set instructions, gap_s, break_s and delay_hours, such as:
#   {soon: {delay_hours: {2: 1}}, next_day: {delay_hours: {2: 24}}}
conditions: {}

# Who passes.
vigilance: 0.6
max_false_alarms: 1
keep_guessers: false

# The server.
host: 127.0.0.1
port: 8000
cookies:
