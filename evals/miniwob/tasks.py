"""Each task of the benchmark: its wordings with their scripts, or why the rule leaves it out."""

import scripts
from sentences import Form

NTH = "(?:st|nd|rd|th)"

BUTTON = Form(r'Click on the "{label}" button\.', scripts.click_button)
NAMED_BUTTON = Form(r"Click button {label}\.", scripts.click_button)
DATE = Form(r"Select {date} as the date and hit submit\.", scripts.choose_date)
BOXES = Form(r"Select (?!nothing ){labels} and click Submit\.", scripts.tick)
NO_BOXES = Form(r"Select nothing and click Submit\.", scripts.tick)
SECTION = Form(r"Expand the section below and click submit\.", scripts.expand_section)
SECTIONS = Form(r'Expand the sections below, to find and click on the link "{link}"\.', scripts.find_link_in_sections)
PIE = Form(r'Expand the pie menu below and click on the item labeled "{label}"\.', scripts.choose_from_pie)
TABS = Form(r'Switch between the tabs to find and click on the link "{link}"\.', scripts.find_link_in_tabs)
DELETE = Form(r"Find the email by {sender} and click the trash icon to delete it\.", scripts.delete_email)
FORWARD = Form(r"Find the email by {sender} and forward that email to {recipient}\.", scripts.forward_email)
REPLY = Form(r'Find the email by {sender} and reply to them with the text "{text}"\.', scripts.reply_to_email)
STAR = Form(r"Find the email by {sender} and click the star icon to mark it as important\.", scripts.star_email)
TEXT = Form(r'Enter "{text}" into the text field and press Submit\.', scripts.enter_text)
LOG_IN = Form(r'Enter the username "{user}" and the password "{password}" into the text fields and press login\.', scripts.log_in)
MOVIES = Form(r"Search for {genre} movies directed by {director} from year {year}\.", scripts.search_movies)
COMPLETE = [
    Form(r'Enter an item that starts with "{start}" and ends with "{end}"\.', scripts.complete),
    Form(r'Enter an item that starts with "{start}"\.', scripts.complete),
]

CHOSEN: dict[str, list[Form]] = {
    "button-delay": [Form(r"Click button {first}, wait {seconds} seconds, then click button {second}\.", scripts.click_both_slowly)],
    "choose-date": [DATE],
    "choose-date-easy": [DATE],
    "choose-date-medium": [DATE],
    "choose-date-nodelay": [DATE],
    "choose-list": [Form(r"Select {item} from the list and click Submit\.", scripts.choose_from_list)],
    "click-button": [BUTTON],
    "click-button-sequence": [Form(r"Click button {first}, then click button {second}\.", scripts.click_both)],
    "click-checkboxes": [BOXES, NO_BOXES],
    "click-checkboxes-large": [BOXES],
    "click-checkboxes-transfer": [BOXES, NO_BOXES],
    "click-collapsible": [SECTION],
    "click-collapsible-2": [SECTIONS],
    "click-collapsible-2-nodelay": [SECTIONS],
    "click-collapsible-nodelay": [SECTION],
    "click-dialog": [Form(r'Close the dialog box by clicking the "x"\.', scripts.close_dialog)],
    "click-dialog-2": [
        Form(r'Click the button in the dialog box labeled "(?!x"){label}"\.', scripts.click_button),
        Form(r'Click the button in the dialog box labeled "x"\.', scripts.close_dialog),
    ],
    "click-link": [Form(r'Click on the link "{link}"\.', scripts.click_link)],
    "click-menu": [Form(r"Select {path}", scripts.choose_from_menu)],
    "click-option": [Form(r"Select {label} and click Submit\.", scripts.choose_option)],
    "click-pie": [PIE],
    "click-pie-nodelay": [PIE],
    "click-scroll-list": [Form(r"Select {items} from the scroll list and click Submit\.", scripts.choose_several)],
    "click-tab": [Form(r"Click on Tab #{number}\.", scripts.click_tab)],
    "click-tab-2": [TABS],
    "click-tab-2-easy": [TABS],
    "click-tab-2-hard": [TABS],
    "click-tab-2-medium": [TABS],
    "click-test": [Form(r"Click the button\.", scripts.click_only_button)],
    "click-test-2": [NAMED_BUTTON],
    "click-test-transfer": [NAMED_BUTTON],
    "click-widget": [Form(r'Click on a "{kind}" widget\.', scripts.click_widget)],
    "copy-paste": [Form(r"Copy the text in the textarea below, paste it into the textbox and press Submit\.", scripts.copy_text)],
    "copy-paste-2": [Form(r"Copy the text from the {place}" + NTH + r" text area below and paste it into the text input, then press Submit\.", scripts.copy_text)],
    "drag-items": [
        Form(r"Drag {name} to the {place}" + NTH + r" position\.", scripts.drag_to_place),
        Form(r"Drag {name} to the top\.", scripts.drag_to_top),
        Form(r"Drag {name} to the bottom\.", scripts.drag_to_bottom),
        Form(r"Drag {name} up by one position\.", scripts.drag_up),
        Form(r"Drag {name} down by one position\.", scripts.drag_down),
    ],
    "email-inbox": [DELETE, FORWARD, REPLY, STAR],
    "email-inbox-delete": [DELETE],
    "email-inbox-forward": [FORWARD],
    "email-inbox-important": [STAR],
    "email-inbox-noscroll": [DELETE, FORWARD, REPLY, STAR],
    "email-inbox-reply": [REPLY],
    "email-inbox-star-reply": [REPLY, STAR],
    "enter-date": [Form(r"Enter {date} as the date and hit submit\.", scripts.enter_date)],
    "enter-password": [Form(r'Enter the password "{password}" into both text fields and press submit\.', scripts.enter_password)],
    "enter-text": [TEXT],
    "enter-text-2": [
        Form(r'Type "{text}" in all lower case letters in the text input and press Submit\.', scripts.enter_lower_case),
        Form(r'Type "{text}" in all upper case letters in the text input and press Submit\.', scripts.enter_upper_case),
    ],
    "enter-text-dynamic": [TEXT],
    "enter-time": [Form(r"Enter {time} as the time and press submit\.", scripts.enter_time)],
    "focus-text": [Form(r"Focus into the textbox\.", scripts.focus)],
    "focus-text-2": [Form(r"Focus into the {place}" + NTH + r" input textbox\.", scripts.focus)],
    "form-sequence": [Form(r"Select {value} with the slider, click the {box}" + NTH + r" checkbox, then hit Submit\.", scripts.slide_and_tick)],
    "form-sequence-2": [Form(r"Check the {radio}" + NTH + r' radio button and enter the number "{number}" into the {box}' + NTH + r" textbox\.", scripts.choose_and_enter)],
    "form-sequence-3": [Form(r'Choose {item} from the dropdown, then click the button labeled "{label}"\.', scripts.choose_and_click)],
    "highlight-text": [Form(r"Highlight the text in the paragraph below and click submit\.", scripts.highlight)],
    "highlight-text-2": [Form(r"Highlight the text in the {place}" + NTH + r" paragraph and click submit\.", scripts.highlight)],
    "login-user": [LOG_IN],
    "login-user-popup": [LOG_IN],
    "multi-layouts": [MOVIES],
    "multi-orderings": [MOVIES],
    "navigate-tree": [Form(r'Navigate through the file tree\. Find and click on the folder or file named "{name}"\.', scripts.find_in_tree)],
    "order-food": [Form(r"Order one of each item: {items}", scripts.order_items), Form(r"Order {count} items that are {kind}", scripts.order_kind)],
    "phone-book": [Form(r"Find {name} in the contact book and click on their {detail}(?: number)?\.", scripts.click_contact)],
    "read-table": [Form(r"Enter the value of {label} into the text field and press Submit\.", scripts.copy_value)],
    "read-table-2": [Form(r"Enter the value that corresponds with each label into the form and submit when done\.", scripts.copy_values)],
    "scroll-text-2": [
        Form(r"Scroll the textarea to the bottom of the text hit submit\.", scripts.scroll_to_bottom),
        Form(r"Scroll the textarea to the top of the text hit submit\.", scripts.scroll_to_top),
    ],
    "search-engine": [Form(r'Use the textbox to enter "{words}" and press "Search", then find and click the {place}' + NTH + r" search result\.", scripts.click_result)],
    "sign-agreement": [
        Form(r'Scroll to the bottom of the textarea, enter the name "{name}" then press "{label}"', scripts.sign),
        Form(r"Click the cancel button\.", scripts.cancel),
    ],
    "social-media": [
        Form(r'For the user {user}, click on the "(?P<action>Reply|Retweet|Like)" button\.', scripts.click_post_icon),
        Form(r'For the user {user}, click on the "{action}" button\.', scripts.click_post_menu),
    ],
    "social-media-all": [Form(r'Click the "{action}" button on all posts by {user} and then click Submit\.', scripts.click_posts)],
    "social-media-some": [Form(r'Click the "{action}" button on {count} posts? by {user} and then click Submit\.', scripts.click_posts)],
    "unicode-test": [BUTTON],
    "use-autocomplete": COMPLETE,
    "use-autocomplete-nodelay": COMPLETE,
    "use-slider": [Form(r"Select {value} with the slider and hit Submit\.", scripts.set_slider)],
    "use-slider-2": [Form(r"Set the sliders to the combination \[{first},{second},{third}\] and submit\.", scripts.set_sliders)],
    "use-spinner": [Form(r"Select {value} with the spinner and hit Submit\.", scripts.set_spinner)],
}

LEFT_OUT: dict[str, list[str]] = {
    "reasoning: compares or sorts values": ["ascending-numbers", "book-flight", "book-flight-nodelay", "buy-ticket", "drag-sort-numbers", "find-greatest", "generate-number", "stock-market"],
    "reasoning: arithmetic": ["odd-or-even", "simple-algebra", "simple-arithmetic", "visual-addition"],
    "reasoning: picks a word out of a text": ["find-word", "scroll-text"],
    "reasoning: synonyms": ["click-checkboxes-soft"],
    "reasoning: free wording, which no pattern reads": ["email-inbox-forward-nl", "email-inbox-forward-nl-turk", "email-inbox-nl-turk"],
    "reasoning: plays a game": ["guess-number", "hot-cold", "simon-says", "tic-tac-toe"],
    "reasoning: writes a command from a listing": ["terminal"],
    "pixels: tells colours apart": ["click-color", "click-shades", "text-editor", "use-colorwheel", "use-colorwheel-2"],
    "pixels: tells shapes or pictures apart": ["click-menu-2", "click-shape", "count-shape", "count-sides", "identify-shape", "number-checkboxes", "text-transform"],
    "pixels: finds a point, or draws": ["bisect-angle", "circle-center", "draw-circle", "draw-line", "find-midpoint", "grid-coordinate", "right-angle"],
    "pixels: drags to a position or a size": [
        "daily-calendar",
        "drag-box",
        "drag-circle",
        "drag-cube",
        "drag-items-grid",
        "drag-shapes",
        "drag-shapes-2",
        "drag-single-shape",
        "resize-textarea",
    ],
    "pixels: follows what moves": ["chase-circle", "hover-shape", "moving-items"],
}

HALVES = {"develop": sorted(CHOSEN)[0::2], "test": sorted(CHOSEN)[1::2]}
