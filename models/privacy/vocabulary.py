"""Words that tell nothing about whose log they stand in. Each is listed in its base form, in lower case.

A word that is better known as a surname, a given name, a place or a company is missing on purpose: a longer
list lets more categories through as written, and each such word would let a name through.
"""

COMMON = """
a about above academic accommodation accompany account accrual accuse acquaintance acquire acquisition across
act activity actual acute adapt address administrative admission adolescent adopt advertise advice advise
advisor affection affiliation affiliative after against agency agenda aggression aggressive agonistic
agriculture aid aircraft airline airport alarm album alias align all allergy allocate allowance ally alpha
also alter alumni always ambulance aml amount an analyse analysis analytics analyze and anesthesia anger angry
animal announce annuity anonymous another any apartment appear appease appel append applicable application
appoint approach apr are area argument arrange arrears arrest art article as assault assemble asset assist
assistant associate assurance at attend attorney attribute aud audio audit auftrag authentication authority
authorization auto automatic autre avoid baby back backdoor backend backup badge bag band bandwidth bankruptcy
base baseball basketball bathroom be beach bed bedroom beer before behavior behaviour behind below benefit
best beta better between beyond billion binary bind biography biology birth bit blank blog blood board body
bookmark boost boot border borrow boss bottom box bread break breakfast bridge bring brl broadcast brokerage
brother btc buchung bucket budget buffer build built bulk bundle burn but button by byte cable cache cad cafe
cafeteria calculate calendar callback callee caller camera campaign campus can cancellation cancer cannot
canteen capacity capital capture cardholder cardiology care cargo carrier carry case cashier cat catch
category cause cell cellular center centre certificate certify chain chair challenge channel chapter character
charity chart chemical chemistry chf chief childcare children choice choose chosen chronic cinema circuit cite
citizen city claim classical classify classroom clerk client clinic clinical clone cloud club cluster cny
coast code coffee coin collaborator collateral collect collective column combine come command commerce
committee common communicate community company compare compensation compile complain complex comply component
compose compute concert condemn condition conference config configure conflict connection construction consult
consultant consume contact contain container content context continue contribute contributor control
convenience conversation convert cookie cool cooperate coordinate core corporation corridor cost could council
count country county couple course court cousin cover craft credential creditor crew criticize cross csv
culture currency cursor custom customs cut damage dance dark dashboard database date daughter daytime deadline
deal dealer death debt debtor dec december decision declare decrease deduct deep default defence defense defer
define degree delegate demand demo denial dental dentist department departure dependency depot deputy
dermatology describe description desk dessert destination destroy detach detail detect develop developer
device diagnosis diagnostic dial did different difficult digital dinar dinner diplomatic directory disburse
discard disconnect discuss disease disk distribute district divide division dkk do dock document documentation
does dog dollar domain donate door dose double downgrade draw drawn driver dropoff drug duplicate duration
during duty dynamic earlier earn easy eat economic effect eight either elderly elect electrical electricity
element elementary eleven eligible else embed embrace emoji employer empty endorse endpoint enemy energy
engage engine enrol enroll entity entry environment episode equal equipment escrow establish estate estimate
eth ether eur euro evaluate event every evidence exam example exceed exception exclude executive exempt
exercise exfiltration exist expand expect experience experiment expert explain explore expose extend extension
extract eye facility factor factory factura facture faculty faq fare farm fast father fault fear feb february
feed feedback festival fetch fi fiber fibre field fifth fight file fill film filter final financial find fine
fire firewall firm firmware fiscal five fixed flag fleet flood floor flow flower fly folder folk follower
football for forage forbid forbidden force foreign forgot form formal format fortnight forum founder four
fourth frame franc freeze freshman fri friday friendship from front frontend function gain gambling garage
gate gateway gbp gender general generate geography geriatric give given global go goal golf got governance
grade graph great greet groom group grow grunt guide gym had hair half handle handshake hang happy harbor
harbour hard has hash have head header headquarters healthy hear heart heartbeat heat heavy hello help hi
hidden hide highway hip hire history hit hkd hobby homepage hook hop hospital hospitality host hostile hotfix
hour house how html hub huge humanities hundred husband i iban icon id idea identify identity if ill illegal
image immune impact implement important improve inbox include incorrect increase index indirect indoor
industrial industry infant infect infectious infiltration inform information infrastructure initial initiate
injection injury inner inpatient input inquire inr inside installment instalment instance instant insufficient
insure integration intensive intent interact interface interrupt interval interview into introduce intrusion
inventory invest investigate investor invitation invoke is island item its january jazz job joint journey joy
jpy json jul july jump junior junk juvenile keep kept kernel key keyboard keyword kid kill kin kind known
krona krw kyc lab label laboratory land landline landlord language last latency later lateral laugh laundry
law layer lead leader leadership learn lease least lecturer ledger lend lent less lesson level levy liability
library licence license lifestyle lift light limit line link lipsmack liquidity listen literal literature live
llamada lobby locate location look loop lose loss lounge love lower loyalty lunch luxury machine macro made
magazine mailbox main maintain maintainer maintenance make mall manage mandatory manufacture many map margin
market married match mate material maternity math mathematics matter maximum me measure media medical
medication medicine meet membership memo memory mensaje mental menu merchant met metadata metal method metric
micro middle midwife migrate milestone military milk million mine mini minimum mint minute misc miscellaneous
mix mixed mode model module mon monday monitor month more most mother motor mount mountain mouse movement
movie much multi multicast multiple museum musical must mutual mxn my na name nan narrow national nature
navigate near need negotiate neither net neurology never news next nil nine node noir noise nok none nonprofit
nor not note notification nov november now null number nursery nutrition nzd object observe observer oct
october of off offer officer official offset often oil okay old omit on oncology one ongoing only onto operate
operational optional or organisation organise organization organize origin original orthopedic other otro our
outage outcome outdoor outer outlet outpatient output outside over overdraft overflow own package packet
paediatric pagamento pain panel paper paramedical parking partial participant party passenger passive past
path pathology pattern payable payee payer payload pdf peace pediatric peer penalty people per perform
performance period permission permit personnel peso pharmacist phase philosophy photo physical physician
physics picture ping pipeline pizza place plain plan plant plastic platform player please pln plugin podcast
point police policy political politics poll pool pop port portfolio position postal postgraduate postpaid
postpone pound power praise prefer preference prelievo prescription president press prevent preview previous
principal prior privacy privilege procedure professional professor profile profit program programme project
promo promote promotion prompt proof property proposal propose protect protest protocol prototype provide
provider proxy psychiatry psychology pub publisher pull pupil purge purpose qualify quality quarantine quarter
quick quit quota quote radiology railway raise range rank rap rare rate reach react reader real reality reason
recall receipt receivable receiver recent recibo recipient recommend reconcile reconnaissance record recover
recovery recreation recruitment recur recurring redeem redemption redirect reduce refer reference refresh
region regional registration regression rehabilitation reimburse relate relation relative relay religion
remain remind reminder remit remittance rental repair repay repeat replace replica repo repository
representative require reservation reserve resident resolution respond response rest restore restrict result
retailer retain retention retrieve revenue reverse revert reviewer revise revision revoke reward ride rider
ring rise risk river riyal roam robot rock role roll rollback romantic room root rotate rouble round route
router row royalty rub ruble rule runtime rupee sad sample sanction saque sar sat satellite saturday scale
scheme sci science scientist scope score screen script season secretary section sector secure seen segment sek
select sender sensor sep sept september sequence series serious serve session set setup seven severity sgd
shallow sheet shekel shelf shift shirt should show shut shutdown shuttle sick side signal signature similar
simple since sister sit site six size sleep slot slow smile snapshot so soccer society sociology socket soft
solution some sometimes sonstige soon sophomore sorry sort sound source space speak special specialist
specific specify speed spend spent split spoof sql stable stadium stage stake stakeholder stand star startup
state statement static station statistic status stay std steel step sticker stolen storage storm stranger
strategy stream street string structure study style subject submission subsidy such sufficient suggest suite
summary sunday supermarket supervise supplant supplier surcharge surgeon surgery surgical surprise survey
susceptible suspect swim switch symbol symptom system table tag take taken talk tariff tea teach team tech
technical technician teenager telecom tell teller template ten tenant tennis term terminate textile than thank
that the theater theatre their them theme then therapist therapy there these they thing this those thousand
thread threat threaten three threshold through throw thu thumb thur thurs thursday ticket tier timer tiny
title to today toddler token toll tomorrow too tool top topic total touch tour tourism town track trader
traffic trainee transact transaction transit transition translate transmit treasury treat trigger trip triple
trust try tue tues tuesday tuition tunnel turn tutorial tweet twelve twenty twice two type typical under undo
unicast unique until upon upper url us usage usd usdc usdt use usual vacation vaccinate vaccine value variable
various vector vehicle vendor verbal version very via village violation violence virtual virus voip volume
volunteer vulnerability wake want war warehouse warranty was wash waste water we weak wealth weather webhook
webinar wed wednesday week welcome wellness were what when where whether which while who whole why wide wife
wifi wiki win window wine wireless with withdrawn withheld within without word worker workflow workforce
workplace workshop workspace workstation world worm worse worst would wow wrap writer written wrong xml year
yen yesterday yet yield you your yuan zar zero zone
"""
"""Beside those in `kinds`."""

INFLECTED_NAMES = """
andes banks banning boots burns carly downing downs fielding fields gates golding harding manning parks
peoples powers rivers tours united waters
"""
"""They look like a common word with an ending."""

SHORT_NAMES = """
abe ada al ali amy ana ann ben bo bob cao cho chu dan das doe ed eli eva fox gao guo gus han ho hu ian ida
jay jim jin jo joe jon kay ken kim koh lam lau lee leo li lim lin liu lou lu luo max mei mia ng ned pam pat
raj rao ray rob ron roy sam sue tan ted tim tom wei wu xu yu zoe zhu
aig amd att aws axa bbc bmw bnp bp cnn cvs dhl fbi gm hp htc ibm ing jpm kfc kia lg nec pwc rbc rbs sap ubs
ups vw basf hsbc kpmg tsmc usps nyc rio ufa ulm
"""
"""Names that are as brief as an abbreviation."""
