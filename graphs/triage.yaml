# The graph does the routing: the model only picks one of three words. Nothing leaves without a yes.
wireloom: 1
name: triage
help: Route an email to one of three desks, which drafts a reply for you to edit and approve.
inputs:
  sender: {type: text, default: customer@example.com, help: Who gets the reply.}
  email:
    type: text
    default: You charged my card twice for the March invoice. Please refund one payment.
  model: {type: text, default: "", help: Leave it empty for your default model.}
nodes:
  route:
    type: classify
    with:
      choices: [billing, support, sales]
      question: >-
        Which desk should answer this email? billing: invoices, charges and refunds.
        support: something does not work. sales: prices, plans and buying.
    from: {text: inputs.email, model: inputs.model}
  billing:
    type: llm
    when: {route.choice: billing}
    with:
      system: You work in billing. Reply in three sentences. Say that you will check the account.
    from: {prompt: inputs.email, model: inputs.model}
  support:
    type: llm
    when: {route.choice: support}
    with:
      system: You work in support. Reply in three sentences, with one thing to try.
    from: {prompt: inputs.email, model: inputs.model}
  sales:
    type: llm
    when: {route.choice: sales}
    with:
      system: You work in sales. Reply in three sentences, and offer a call. Name no price.
    from: {prompt: inputs.email, model: inputs.model}
  draft:
    type: first
    from: {values: [billing.text, support.text, sales.text]}
  review:
    type: ask
    with: {prompt: "The {{desk}} desk drafted this reply. Change what you like."}
    from: {desk: route.choice, default: draft.value}
  letter:
    type: proc
    code: |
      from email.message import EmailMessage
      from email.policy import SMTPUTF8

      def letter(to: str, desk: str, body: str) -> str:
          message = EmailMessage(SMTPUTF8.clone(linesep="\n"))
          message["From"] = f"{desk}@example.com"
          message["To"] = to
          message["Subject"] = "Your message to us"
          message.set_content(body)
          return message.as_bytes().decode()
    from: {to: inputs.sender, desk: route.choice, body: review.text}
  send:
    type: write
    help: Puts the reply in an outbox. To really send it, use your mail server here.
    approve: true
    with: {path: outbox/reply.eml}
    from: {content: letter.result}
outputs:
  desk: route.choice
  sent: send.file
