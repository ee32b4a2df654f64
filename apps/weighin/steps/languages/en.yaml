# The interface's words. A study's `words` replace any of them. Names in braces are filled in.
continue: Continue
error: Error
check_answers: Please check your answers
already_saved: That page was already answered, and the first answer stands. This is your next page.
preview: "Preview: these answers are not counted."
progress: Progress through the study
contact: Questions
optional: (optional)
instructions: The instructions

consent_question: Do you agree to take part?
consent_agree: Yes, I agree to take part
consent_decline: No, I do not want to take part
consent_missing: Select whether you agree to take part.
consent_changed: This page has just changed. Read it and answer again.
id_label: Your id from {platform}
id_hint: The link did not carry it. We need it to pay you.
id_missing: Enter your id from {platform}.
platform_none: the site you came from
platform_mturk: the task site
platform_panel: the panel
disclosure: "To check the quality of the data, we also record:"
disclosure_speeding: whether you finish unusually fast
disclosure_straight_lining: whether you give the same answer throughout
disclosure_pasting: whether you paste text into an answer
disclosure_focus_loss: whether you leave a page for a while (not where you go)
disclosure_altcha: whether your browser solves a small puzzle, which keeps out bots
disclosure_recaptcha: a score from Google reCAPTCHA, which keeps out bots. This page sends data about your browser to Google

select_all: Select all that apply.
select_one: Select an answer.
select_some: Select at least one answer.
select_rating: Select a rating.
select_model: Select the model that you think is better.
enter_answer: Enter an answer.
enter_number: Enter a number, in digits.
enter_whole_number: Enter a whole number, in digits.
enter_no_commas: Enter the number without commas. For a fraction, use a point.
enter_at_least: Enter {limit} or more.
enter_at_most: Enter {limit} or less.
shorten: Shorten this from {length} to {limit} characters.
only_if: Answer only if {rule}.
answer_is: your answer to “{question}” is {answer}
at_least: at least {limit}
at_most: at most {limit}
and: and
or: or
try_again: That was not quite right. Please read the page again. This is attempt {attempt} of {attempts}.

counter: "{noun} {number} of {total}"
task: Task
model_choice_question: Which model is better?
model: Model {number}
disagree_caption: The models disagree only on the shaded rows marked
disagree_row: the models disagree
labelling_noun: Text
advised_labelling_verdict_label: The system's verdict
advised_labelling_highlights_label: The highlighted words mattered most to it.
highlights_are: "They are:"

withdraw_link: Withdraw from the study
withdraw_heading: Withdraw from this study?
withdraw_text: Your answers will not be analysed or shared, and you will not be able to start again.
withdraw_back: Go back to the study
withdraw_button: Withdraw

code: Your completion code
redirecting: You will be taken back in a few seconds.
return: Return to {platform}
complete_heading: Thank you
complete_text: You have finished, and your answers are saved.
no_consent_heading: You are not taking part
no_consent_text: Thank you for considering this study.
screened_out_heading: This study is not a match
screened_out_text: It needs other participants. Thank you for your time.
over_quota_heading: This study is not a match
over_quota_text: It already has enough participants like you. Thank you for your time.
barred_heading: This study is not a match
barred_text: You took part in a related study, so you cannot take this one. Thank you for your interest.
failed_check_heading: The study has ended
failed_check_text: A check was not passed, so you cannot go on. Thank you for your time.
full_heading: This study is closed to new participants
full_text: Thank you for your interest.
withdrawn_heading: You have withdrawn
withdrawn_text: Your answers will not be analysed or shared.

draft_heading: This study is not open yet
draft_text: Please come back later.
paused_heading: This study is paused
paused_text: Please come back later.
rehearsal_heading: This is a rehearsal
rehearsal_text: Its participants are simulated.
begun_heading: You have already begun this study
begun_text: To carry on, open the same link that you used the first time.
busy_heading: Please try again shortly
busy_text: Many people are arriving at once. Reload this page in a minute.
unsigned_heading: This link has expired
unsigned_text: Please open the study again from Prolific.
retired_heading: This link is no longer in use
retired_text: Thank you for your interest.
outage_heading: The server has a problem
outage_text: Your earlier answers are saved. Please try again in a moment.
outage_answer: Your answer is not saved yet, but this page still has it. Please keep it open, and try again in a moment.
outage_button: Try again
