*** Settings ***
Documentation       Cat or not, from 12,288 features: trained on 32 pictures and tested on 80 others.

Library             boardless.Keywords


*** Test Cases ***
Centred, It Gets Four In Five New Pictures Right
    Boot Lesson    logistic_regression
    Values Should Match Reference
    Values Should Be    saturated losses    200    200    0
    Values Should Be    accuracy    0.96875    0.82500
    # Black except for its last pixel: in a full sum, rounding would hide a lost feature.
    Input Should Match Reference    ${{ [[0, 0, 0]] * 4095 + [[255, 255, 255]] }}
    Random Inputs Should Match Reference    2
    Firmware Should Finish

It Stays Within Its Budget
    [Tags]    budget
    Cost Should Be Within Budget    logistic_regression
