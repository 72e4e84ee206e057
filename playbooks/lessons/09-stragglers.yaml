- id: stragglers
  title: Congestion, stragglers and tail latency
  steps: [slow 2.2, slow 4.2, slow 4.4, slow 5.1, slow 5.2, slow 5.3, slow 6.1, slow 6.2, slow 7.1, slow 7.3, run-hang 3.1, run-hang 4.1, run-hang 4.2]
  pages:
    - figure: late-rank
      text: >-
        An all-reduce needs data from every rank, so it cannot end before the last one arrives. A rank that is late, from a hot
        GPU, a busy CPU or a slow disk, is a straggler. Step through, and see where its delay turns up. Then add nodes: the
        healthy ones never make up for it.
    - figure: slow-link
      text: >-
        One slow link does the same. Each carries an equal part of a collective, which ends when the last part arrives. A link is congested
        when several flows of traffic want it at once, perhaps from other jobs, and each gets a share. A bad cable that halves one
        link's rate has the same effect.
    - figure: slow-tail
      text: >-
        Healthy ranks are late now and then too: Python collects garbage, a read stalls, a packet is sent again. These rare slow
        cases are called the tail. A step is slow if any one rank is late, so the more ranks a job has, the more often it meets
        the tail.
    - text: >-
        On call, look for the one that differs, and do not trust averages. The ranks that complain are usually the victims. If the
        same rank is always late, suspect its node; if it changes, suspect something shared. `unstick --symptom slow` compares
        each GPU and port with its siblings, and looks for congestion.
  quizzes:
    - figure: late-rank
      text: A job has slowed down. In each step {others} ranks spend {victim} in all-reduce, and one spends only {culprit}. Where do you look first?
      replies:
        - label: At the network, since all-reduce is slow
          why: Time in a collective includes waiting for others. Once all had arrived, the transfer took {culprit}, as it does in a healthy job.
        - label: At the ranks that spend {victim}
          why: They arrived on time, and waited {wait} for the last one. They are its victims.
        - label: At the rank that spends {culprit}
          right: true
          why: It never waits, because it arrives last, by {wait}. Check its GPU's clock, its CPU and its data loader.
    - figure: slow-tail
      text: Each rank is late in one step out of {rarity}, at random. How many steps of a job with {ranks} ranks wait for someone?
      replies:
        - label: About {own}
          why: That is the chance for one rank. A step waits if any of the {ranks} is late, which happens in {chance} of steps.
        - label: About {chance}
          right: true
          why: A step is on time only if all {ranks} ranks are. No node is broken, so draining one will not help; the pauses must get rarer, or come at the same time.
        - label: Every one
          why: The chances do not simply add up. Some steps have several late ranks and some have none, so {chance} wait.
