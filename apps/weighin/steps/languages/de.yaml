# Translated by a language model. Have it read before you recruit.
continue: Weiter
error: Fehler
check_answers: Bitte prüfen Sie Ihre Antworten
already_saved: Diese Seite wurde schon beantwortet, und die erste Antwort gilt. Hier ist Ihre nächste Seite.
preview: "Vorschau: Diese Antworten werden nicht gezählt."
progress: Fortschritt in der Studie
contact: Fragen
optional: (freiwillig)
instructions: Die Anleitung

consent_question: Sind Sie mit der Teilnahme einverstanden?
consent_agree: Ja, ich möchte teilnehmen
consent_decline: Nein, ich möchte nicht teilnehmen
consent_missing: Wählen Sie, ob Sie teilnehmen möchten.
consent_changed: Diese Seite wurde gerade geändert. Lesen Sie sie und antworten Sie erneut.
id_label: Ihre Kennung ({platform})
id_hint: Der Link enthielt sie nicht. Wir brauchen sie, um Sie zu bezahlen.
id_missing: Geben Sie Ihre Kennung ein ({platform}).
platform_none: Ausgangsseite
platform_mturk: Auftragsplattform
platform_panel: Panel
disclosure: "Um die Datenqualität zu prüfen, erfassen wir außerdem:"
disclosure_speeding: ob Sie ungewöhnlich schnell fertig sind
disclosure_straight_lining: ob Sie durchgehend dieselbe Antwort geben
disclosure_pasting: ob Sie Text in eine Antwort einfügen
disclosure_focus_loss: ob Sie eine Seite eine Zeit lang verlassen (nicht, wohin Sie wechseln)
disclosure_altcha: ob Ihr Browser eine kleine Rechenaufgabe löst, die Bots fernhält
disclosure_recaptcha: einen Wert von Google reCAPTCHA, das Bots fernhält. Diese Seite sendet Daten über Ihren Browser an Google

select_all: Wählen Sie alles, was zutrifft.
select_one: Wählen Sie eine Antwort.
select_some: Wählen Sie mindestens eine Antwort.
select_rating: Wählen Sie eine Bewertung.
select_model: Wählen Sie das Modell, das Sie für besser halten.
enter_answer: Geben Sie eine Antwort ein.
enter_number: Geben Sie eine Zahl in Ziffern ein.
enter_whole_number: Geben Sie eine ganze Zahl in Ziffern ein, ohne Trennzeichen.
enter_no_commas: Geben Sie die Zahl ohne Tausendertrennzeichen ein. Setzen Sie vor Nachkommastellen einen Punkt.
enter_at_least: Geben Sie mindestens {limit} ein.
enter_at_most: Geben Sie höchstens {limit} ein.
shorten: Kürzen Sie den Text von {length} auf {limit} Zeichen.
only_if: "Antworten Sie nur, wenn gilt: {rule}."
answer_is: Ihre Antwort auf „{question}“ ist {answer}
at_least: mindestens {limit}
at_most: höchstens {limit}
and: und
or: oder
try_again: Das war nicht ganz richtig. Bitte lesen Sie die Seite noch einmal. Dies ist Versuch {attempt} von {attempts}.

counter: "{noun} {number} von {total}"
task: Aufgabe
model_choice_question: Welches Modell ist besser?
model: Modell {number}
disagree_caption: Die Modelle unterscheiden sich nur in den farbigen Zeilen mit dem Zeichen
disagree_row: die Modelle unterscheiden sich
labelling_noun: Text
advised_labelling_verdict_label: Das Urteil des Systems
advised_labelling_highlights_label: Die markierten Wörter waren dafür am wichtigsten.
highlights_are: "Es sind:"

withdraw_link: Teilnahme widerrufen
withdraw_heading: Teilnahme an dieser Studie widerrufen?
withdraw_text: Ihre Antworten werden weder ausgewertet noch weitergegeben, und Sie können nicht neu beginnen.
withdraw_back: Zurück zur Studie
withdraw_button: Widerrufen

code: Ihr Abschlusscode
redirecting: Sie werden in wenigen Sekunden zurückgeleitet.
return: "Zurück: {platform}"
complete_heading: Vielen Dank
complete_text: Sie sind fertig, und Ihre Antworten sind gespeichert.
no_consent_heading: Sie nehmen nicht teil
no_consent_text: Danke, dass Sie sich die Studie angesehen haben.
screened_out_heading: Diese Studie passt leider nicht
screened_out_text: Sie richtet sich an andere Personen. Danke für Ihre Zeit.
over_quota_heading: Diese Studie passt leider nicht
over_quota_text: Aus Ihrer Gruppe haben schon genug Personen teilgenommen. Danke für Ihre Zeit.
barred_heading: Diese Studie passt leider nicht
barred_text: Sie haben an einer verwandten Studie teilgenommen und können daher hier nicht mitmachen. Danke für Ihr Interesse.
failed_check_heading: Die Studie ist beendet
failed_check_text: Eine Prüffrage wurde nicht bestanden, daher geht es nicht weiter. Danke für Ihre Zeit.
full_heading: Diese Studie nimmt niemanden mehr auf
full_text: Danke für Ihr Interesse.
withdrawn_heading: Sie haben Ihre Teilnahme widerrufen
withdrawn_text: Ihre Antworten werden weder ausgewertet noch weitergegeben.

draft_heading: Diese Studie ist noch nicht geöffnet
draft_text: Bitte versuchen Sie es später noch einmal.
paused_heading: Diese Studie pausiert gerade
paused_text: Bitte versuchen Sie es später noch einmal.
rehearsal_heading: Dies ist ein Probelauf
rehearsal_text: Alle Teilnehmenden sind simuliert.
begun_heading: Sie haben diese Studie schon begonnen
begun_text: Öffnen Sie zum Fortsetzen denselben Link wie beim ersten Mal.
busy_heading: Bitte versuchen Sie es gleich noch einmal
busy_text: Gerade kommen sehr viele Personen an. Laden Sie die Seite in einer Minute neu.
unsigned_heading: Dieser Link ist abgelaufen
unsigned_text: Bitte öffnen Sie die Studie erneut über Prolific.
retired_heading: Dieser Link wird nicht mehr verwendet
retired_text: Danke für Ihr Interesse.
outage_heading: Der Server hat ein Problem
outage_text: Ihre bisherigen Antworten sind gespeichert. Bitte versuchen Sie es gleich noch einmal.
outage_answer: Ihre Antwort ist noch nicht gespeichert, liegt aber auf dieser Seite bereit. Bitte lassen Sie die Seite offen und versuchen Sie es gleich noch einmal.
outage_button: Erneut versuchen
