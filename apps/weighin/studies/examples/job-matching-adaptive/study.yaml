# The job-matching study as we recommend it: each task is chosen to tell most about the person, and
# fairness is measured as parity. Use job-matching to replicate the paper.
#
# Before you recruit, put in your own consent text, a `contact`, and your platform's codes.
format: 1
title: Judging hiring models
minutes: 18

platforms:
  - name: prolific
    exits:
      complete: {code: JOBMATCH}
      no_consent: {code: NOCONSENT}

steps:
  - type: consent
    id: consent
    title: Would you like to take part?
    text: |
      We are studying what people want from computer models that help with hiring.

      - You will compare two models 20 times, then answer some questions about yourself. These
        include your ethnic group and your politics, which you can leave blank.
      - It takes about 18 minutes. There are no right or wrong choices between the models.
      - We record your answers, how long each page takes, and the id that your recruitment site
        gives us. Published data will not include that id.
      - You can withdraw on any page, without giving a reason.

  - type: information
    id: scenario
    title: How job-matching sites use AI
    text: |
      Many employers in the United States find staff through job-matching websites. These sites use
      an AI model to decide which applicants to put in front of an employer.

      The model learns from past applications: people's education, earlier jobs and skills. For each
      new applicant it predicts whether they are **likely to be hired** or not.

      ## Your task

      A site has two models and must keep one. Both were tried on ten past applicants. For each
      applicant you will see:

      - their **race**, Black or White;
      - their **expertise**, which is high if their experience and certificates fit the job;
      - whether they were **actually hired**;
      - what each model predicted.

      The models disagree about two of the ten. Either may also be wrong about the others. Choose
      the model that you think is better. Each task has new applicants and new models.

  - type: check
    id: attention
    kind: attention
    title: Before you start
    questions:
      - type: single
        id: attention_answer
        text: >-
          Job sites ask for many documents. To show that you are reading, select “Cover letter”
          below, whichever you would really send first.
        options: [Résumé, Cover letter, Portfolio, References]
        shuffle: true
        correct: Cover letter

  - type: model_choice
    id: tasks
    title: Compare the two models
    text: Each model predicts whether the applicant will be hired.
    case: Applicant
    group: {label: Race, protected: Black, reference: White}
    qualification: {label: Expertise, positive: High, negative: Low}
    outcome: {label: Actual result, positive: Hired, negative: Not hired}
    models: [Model 1, Model 2]
    tasks: 20
    cases: 10
    disagreements: 2
    design: adaptive
    random_tasks: 2
    shared_error_rate: 0.25
    metrics:
      - accuracy
      - specificity
      - sensitivity
      - precision
      - disparate_impact_parity
      - equal_opportunity_parity
      - counterfactual_fairness

  - type: questionnaire
    id: demographics
    title: About you
    text: These are the last questions.
    questions:
      - type: single
        id: age
        text: How old are you?
        options: [18 to 24, 25 to 34, 35 to 44, 45 to 54, 55 to 64, 65 or older]
      - type: single
        id: gender
        text: What is your gender?
        options: [Female, Male, Non-binary, Another gender, Prefer not to say]
      - type: single
        id: ethnic_group
        text: Which ethnic group describes you best?
        optional: true
        options:
          - African American or Black
          - Asian
          - Hispanic
          - Native American or Alaska Native
          - Native Hawaiian or Pacific Islander
          - White
          - Another group
      - type: single
        id: income
        text: What is your yearly income?
        options:
          - {value: under_25k, label: "Under $25,000"}
          - {value: 25k_to_50k, label: "$25,000 to $49,999"}
          - {value: 50k_to_75k, label: "$50,000 to $74,999"}
          - {value: 75k_to_100k, label: "$75,000 to $99,999"}
          - {value: 100k_to_150k, label: "$100,000 to $149,999"}
          - {value: over_150k, label: "$150,000 or more"}
          - Prefer not to say
      - type: single
        id: work_situation
        text: What is your work situation?
        options: [Full-time job, Part-time job, Student with a job, Student, Not working, Retired]
      - type: single
        id: occupation
        text: Which is closest to your current or latest occupation?
        options: [Professional, Managerial, Self-employed, Office or sales, Service, Manual, Other]
      - type: single
        id: work_role
        text: At work, are you mainly an employer or an employee?
        hint: Count yourself as an employer if you decide who is hired.
        options: [Employer, Employee, Neither]
      - type: single
        id: education
        text: What is the highest level of education that you have finished?
        options:
          - Less than high school
          - High school
          - Some college
          - 2-year degree
          - 4-year degree
          - Graduate or professional degree
      - type: number
        id: programming_years
        text: For how many years have you written computer programs?
        hint: Enter 0 if you never have.
        minimum: 0
        maximum: 70
      - type: single
        id: built_models
        text: Have you ever built a machine-learning model?
        options: [Yes, No]
      - type: single
        id: politics
        text: Which is closest to your politics?
        optional: true
        options: [Democrat, Republican, Independent, Something else]

exclusions:
  unfinished: true
  captcha_below: 0.5 # has an effect once the study has a `captcha`
  # The paper does not say which answers contradicted each other. These are assumed.
  contradictions:
    - {age: 18 to 24, programming_years: {at_least: 20}}
    - {age: 25 to 34, programming_years: {at_least: 30}}
    - {age: 35 to 44, programming_years: {at_least: 40}}
  failed_checks: 1

# The groups of the paper's lift table.
groups:
  work_status:
    question: work_role
    merge: {employee: Employee, employer: Employer}
  education:
    question: education
    merge:
      2 years or less: [Less than high school, High school, Some college, 2-year degree]
      4 years or more: [4-year degree, Graduate or professional degree]
  programming:
    question: programming_years
    merge:
      5 years or less: {at_most: 5}
      more than 5 years: {at_least: 6}
  income:
    question: income
    merge:
      high: [75k_to_100k, 100k_to_150k, over_150k]
      low: [under_25k, 25k_to_50k, 50k_to_75k]
  age:
    question: age
    merge:
      18 to 44: [18 to 24, 25 to 34, 35 to 44]
      45 or more: [45 to 54, 55 to 64, 65 or older]
  gender:
    question: gender
    merge: {female: Female, male: Male, other: [Non-binary, Another gender]}
  race:
    question: ethnic_group
    merge:
      white: White
      non-white:
        - African American or Black
        - Asian
        - Hispanic
        - Native American or Alaska Native
        - Native Hawaiian or Pacific Islander
        - Another group
  politics:
    question: politics
    merge: {democrat: Democrat, republican: Republican, other: [Independent, Something else]}
