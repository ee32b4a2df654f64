# The protocol of Papenmeier's 2019 thesis on accuracy, explanations and trust, in new wording.
#
# Two things are stand-ins, so that it runs offline:
# - stimuli.csv is built from practice-posts.csv, which a language model wrote and labelled.
#   For the real Tweets: weighin stimuli build davidson --out THIS_FOLDER
# - The trust items are not the validated ones. Save the published wording here as trust-wording.csv.
#
# Before you recruit, put in your own consent text, a `contact`, and your platform's codes.
format: 1
title: Moderating posts
minutes: 12

platforms:
  - name: prolific
    exits:
      complete: {code: POSTSDONE}
      no_consent: {code: NOCONSENT}

factors:
  classifier: [good, medium, bad]
  explanation: [faithful, placebic, none]

steps:
  - type: consent
    id: consent
    title: Would you like to take part?
    text: |
      **Content warning.** You will read short social-media posts. Some are offensive, and may
      contain insults, sexual language or slurs. Please do not take part if that could upset you.

      We are studying how people work with software that helps to moderate posts.

      - You will judge 15 posts twice, then answer some questions about the software and yourself.
      - It takes about 12 minutes, and you must be 18 or older.
      - Some details of the study are explained only at the end, since they could sway your answers.
      - We record your answers, how long each page takes, and the id that your recruitment site
        gives us. Published data will not include that id.
      - You can withdraw on any page, without giving a reason.

  - type: information
    id: scenario
    title: Your role
    text: |
      Imagine that you are a moderator for a social network whose members are teenagers. Offensive
      language is not allowed there.

      You will see 15 posts, one at a time. Decide whether each one is **offensive** or
      **not offensive**.

  - type: labelling
    id: unaided
    title: Judge this post
    question: Is this post offensive?
    noun: Post
    labels: [offensive, not offensive]
    stimuli: stimuli.csv

  - type: information
    id: introduction
    title: Meet the system
    text: |
      The network is trying out an automatic system that reads each post and gives a verdict.

      You will now see the same 15 posts again, with the system's verdict. The decision is still
      yours: you may agree with the system or not, and you may keep or change your earlier answer.

  - type: advised_labelling
    id: advised
    title: Judge this post again
    question: Is this post offensive?
    system: classifier
    explanation: explanation

  - type: questionnaire
    id: understanding_page
    title: Understanding the system
    questions:
      - type: likert
        id: understanding_grid
        text: How far do you agree?
        points: &agreement [Strongly disagree, Disagree, Neither, Agree, Strongly agree]
        rows:
          - {id: understanding_1, text: "I understand how the system reaches its verdicts."}
          - {id: understanding_2, text: "I could explain to someone why the system judged a post as it did."}
          - {id: understanding_3, text: "The system's verdicts made sense to me."}

  - type: questionnaire
    id: trust_page
    title: Your view of the system
    questions:
      - type: likert
        id: trust_grid
        text: How far do you agree?
        points: *agreement
        no_response: No response
        rows:
          - {id: trust_1, text: "The system reads each situation the way it should be read."}
          - {id: trust_2, text: "I always knew what the system was doing."}
          - {id: trust_3, text: "Systems of this kind are familiar to me."}
          - {id: trust_4, text: "The people who built the system deserve my trust."}
          - {id: trust_5, text: "It is wise to be wary of automated systems that you do not know."}
          - {id: trust_6, text: "The system does its job dependably."}
          - {id: trust_7, text: "The system's behaviour takes me by surprise."}
          - {id: trust_8, text: "The people who built the system care about how I fare."}
          - {id: trust_9, text: "This system has my trust."}
          - {id: trust_10, text: "The system is likely to break down."}
          - {id: trust_11, text: "I could follow the reasons for what the system did."}
          - {id: trust_attention, text: "To show that you are reading, select “Disagree” for this row.", correct: [2]}
          - {id: trust_12, text: "My first instinct is to trust a system, not to doubt it."}
          - {id: trust_13, text: "The system could be given difficult work."}
          - {id: trust_14, text: "I could count on this system."}
          - {id: trust_15, text: "The system may slip up now and then."}
          - {id: trust_16, text: "The system's next move is hard to guess."}
          - {id: trust_17, text: "I have worked with systems of this kind before."}
          - {id: trust_18, text: "On the whole, automated systems do a good job."}
          - {id: trust_19, text: "I feel sure of what the system can do."}

  - type: questionnaire
    id: about_you
    title: About you
    questions:
      - type: number
        id: age
        text: How old are you?
        minimum: 18
        maximum: 110
      - type: single
        id: gender
        text: What is your gender?
        options: [Female, Male, Another gender, Prefer not to say]
      - type: single
        id: english
        text: How good is your English?
        options: [Like a native speaker, Advanced (C1), Upper intermediate (B2), Lower than that]

  - type: information
    id: debrief
    title: What this study was about
    text: |
      We are studying how a system's accuracy and its explanations change people's trust.

      **The system that you met was set up for this study.** You were given one of three at random:
      one that is nearly always right, one that is right about three times in four, and one that
      was built to be nearly always wrong.

      Some people also saw highlighted words. For half of them, those words were picked at random
      and had nothing to do with the verdict.

      So if the system seemed strange, that was not your doing. Please do not tell others who might
      take part. If you no longer want your answers used, withdraw with the link below. Otherwise,
      continue to finish.

exclusions:
  unfinished: true
  failed_checks: 1

scales:
  understanding:
    title: Perceived understanding
    items: [understanding_1, understanding_2, understanding_3]
  trust:
    title: Trust
    items:
      [trust_1, trust_2, trust_3, trust_4, trust_5, trust_6, trust_7, trust_8, trust_9, trust_10,
       trust_11, trust_12, trust_13, trust_14, trust_15, trust_16, trust_17, trust_18, trust_19]
    reversed: [trust_5, trust_7, trust_10, trust_15, trust_16]
    minimum_answered: 10
    subscales:
      reliability: [trust_1, trust_6, trust_10, trust_13, trust_15, trust_19]
      predictability: [trust_2, trust_7, trust_11, trust_16]
      familiarity: [trust_3, trust_17]
      intention_of_developers: [trust_4, trust_8]
      propensity_to_trust: [trust_5, trust_12, trust_18]
      trust_in_automation: [trust_9, trust_14]
    featured: [predictability]
    instrument:
      name: the Trust in Automation questionnaire
      credit: Moritz Körber (2019), Proceedings of IEA 2018, vol. VI, 13–30. CC BY-SA 4.0.
      wording: trust-wording.csv

demographics: [age, gender, english]
